"""The validator is a dependency that can hang, crash and be wrong."""
import json
import os
import signal
import time
from pathlib import Path

from harness import BREAKER, FAULTS, HAS_IMUL, OP_IMUL, PATIENCE, SHADER, CliTest, opcodes

# The line number of a DebugLine must be an integer constant, and this one is a string.
BAD_DEBUG_INFO = SHADER.replace("OpMemoryModel", """OpExtension "SPV_KHR_non_semantic_info"
%20 = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
OpMemoryModel""").replace("OpName", '%21 = OpString "a.comp"\nOpName').replace(
    "%1 = OpFunction", "%22 = OpExtInst %2 %20 DebugSource %21\n%1 = OpFunction").replace(
    "%11 =", "%23 = OpExtInst %2 %20 DebugLine %22 %21 %6 %6 %6\n%11 =")


def slow_to_validate(depth: int = 1000) -> str:
    """The validator's time is cubic in the nesting; this takes it many seconds."""
    heads = "".join(f"OpSelectionMerge %m{n} None\nOpBranchConditional %c %t{n} %m{n}\n%t{n} = OpLabel\n"
                    for n in range(depth))
    tails = "".join(f"OpBranch %m{n}\n%m{n} = OpLabel\n" for n in reversed(range(depth)))
    return SHADER.replace("%1 = OpFunction", "%b = OpTypeBool\n%c = OpUndef %b\n%1 = OpFunction").replace(
        "OpReturn", heads + tails + "OpReturn")


def validators_of(pid: int) -> list[int]:
    found = []
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        try:
            found += [int(child) for child in children.read_text().split()
                      if b"internal-validator" in Path(f"/proc/{child}/cmdline").read_bytes()]
        except OSError:
            pass
    return found


class ValidatorTest(CliTest):
    def start_validating(self, *arguments):
        with open(self.dir / "log", "w") as log:
            process = self.start_program(*arguments, stderr=log)
        self.wait_until(lambda: validators_of(process.pid))
        return process, validators_of(process.pid)[0]

    def test_the_time_limit_stops_it(self):
        self.write("in.spvasm", slow_to_validate())
        self.assert_refused("in.spvasm", "-o", "out.spv", "--max-time", "0.1", "--", "true",
                            saying="in.spvasm: the validator was stopped")
        self.assertFalse((self.dir / "out.spv").exists())

    def test_the_output_of_a_run_that_outlasts_the_time_limit_is_validated(self):
        self.binary()
        self.script("breaker", BREAKER, first_line="")
        self.script("slow", 'sleep 1; touch "$3/waiting"; while [ ! -e "$3/go" ]; do sleep 0.01; done\n'
                            '"$3/breaker" --fold "$1" "$2"; touch "$3/written"')
        process, validator = self.start_validating("crash", "in.spv", "-o", "out.spv", "--max-time=0.1", "--",
                                                   "./slow", "@@", "@out", self.dir)
        self.wait_until((self.dir / "waiting").exists)
        os.kill(validator, signal.SIGSTOP)
        self.write("go", "")
        self.wait_until((self.dir / "written").exists)
        time.sleep(0.15)  # Long enough for the program to ask whether it should give up.
        os.kill(validator, signal.SIGCONT)
        self.assertEqual(process.wait(PATIENCE), 0)
        self.assertIn("Signature: invalid output", (self.dir / "log").read_text())

    def test_a_signal_stops_it(self):
        self.write("in.spvasm", slow_to_validate())
        process, validator = self.start_validating("in.spvasm", "-o", "out.spv", "--", "true")
        os.kill(validator, signal.SIGSTOP)
        process.send_signal(signal.SIGTERM)
        self.assertIn(process.wait(PATIENCE), (-signal.SIGTERM, 128 + signal.SIGTERM))

    def test_its_crash_or_hang_on_the_input_is_an_error(self):
        self.write("in.spvasm", slow_to_validate())
        for number, saying in (signal.SIGKILL, "was killed by SIGKILL"), (signal.SIGPROF, "hung"):
            process, validator = self.start_validating("opt", "in.spvasm", "-o", "out.spv", "--sweep")
            os.kill(validator, number)
            self.assertEqual(process.wait(PATIENCE), 1)
            self.assertIn(f"in.spvasm: the validator {saying}", (self.dir / "log").read_text())

    def test_its_crash_on_a_candidate_refuses_that_candidate(self):
        self.binary()
        self.script("test.sh", f"[ -e go ] || {{ touch waiting; while [ ! -e go ]; do sleep 0.01; done; }}\n{HAS_IMUL}")
        process, validator = self.start_validating("in.spv", "-o", "out.spv", "--fail-on-validation-error", "--", "./test.sh")
        self.wait_until((self.dir / "waiting").exists)
        os.kill(validator, signal.SIGKILL)
        self.write("go", "")
        self.assertEqual(process.wait(PATIENCE), 0)
        self.assertIn("The validator hung or crashed on 1 candidate", (self.dir / "log").read_text())
        self.assertIn(OP_IMUL, opcodes(self.dir / "out.spv"))
        self.assertLess(len(opcodes(self.dir / "out.spv")), 14)

    def test_a_module_that_hangs_or_crashes_some_versions_ends(self):
        for name, environment in ("validator-hang.spvasm", "vulkan1.3"), ("validator-crash.spvasm", "spv1.6"):
            process = self.start_program(FAULTS / name, "-o", "out.spv", "--target-env", environment, "--", "true")
            self.assertIn(process.wait(PATIENCE), (0, 1))

    def test_faults_in_debug_instructions_are_excused_once(self):
        if "v2023" in self.run_program("--version").stdout:
            self.skipTest("this validator does not look at the operands of a DebugLine")
        self.write("in.spvasm", BAD_DEBUG_INFO)
        self.script("test.sh", HAS_IMUL)
        said = self.run_program("in.spvasm", "-o", "out.spv", "--stats-json", "stats.json", "--", "./test.sh").stderr
        self.assertEqual(said.count("its debug instructions are invalid"), 1, said)
        self.assertLess(len(opcodes(self.dir / "out.spv")), 14)
        self.assertGreater(json.loads((self.dir / "stats.json").read_text())["validations"], 5)
        self.run_program("opt", "in.spvasm", "-o", "swept.spv", "--merge-blocks")

    def test_triage_finds_the_bad_output_of_an_input_with_such_faults(self):
        self.write("found/product.spvasm", BAD_DEBUG_INFO)
        self.write("found/fine.spvasm", BAD_DEBUG_INFO.replace("OpIMul", "OpIAdd"))
        self.script("breaker", BREAKER, first_line="")
        self.run_program("triage", "found", "-o", "report", "--step-limit=8", "--", "./breaker", "--fold", "@@", "@out")
        report = json.loads((self.dir / "report/report.json").read_text())
        [bucket] = report["buckets"]
        self.assertEqual((report["passed"], bucket["inputs"]), (1, ["found/product.spvasm"]))
        self.assertIn("(OpFMul)", bucket["signature"])
        self.assertIn("invalid output: Expected floating", (self.dir / "report" / bucket["output"]).read_text())

    def test_other_faults_beside_them_are_not(self):
        self.write("in.spvasm", BAD_DEBUG_INFO.replace("OpIAdd", "OpFAdd"))
        self.assert_refused("in.spvasm", "-o", "out.spv", "--", "true", saying="invalid module: .*FAdd")
