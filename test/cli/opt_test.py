"""`spirv-shrink opt` and `deps --loops`, as a user runs them."""
import json
import os
import pty

from harness import FAULTS, SHADER, CliTest, opcodes

OP_LOOP_MERGE = 246
STENCIL = """#version 450
layout(binding = 0) buffer Data { uint A[64], B[64], C[64]; } data;
void main() {
  for (int i = 2; i < 60; i += 2) {
    data.A[i] = data.B[i - 2];
    data.B[i] = data.A[i] + 1;
    data.C[i] = data.A[i + 2];
  }
}
"""
UNUSED = """#version 450
layout(binding = 0) buffer A { uint a; };
layout(binding = 1) buffer Unused { uint b; };
layout(constant_id = 3) const int unused = 1;
layout(location = 5) in vec4 ignored;
void main() { a = 1; }
"""


class OptTest(CliTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("stencil.comp", STENCIL)

    def test_runs_our_passes_and_stock_ones_in_order(self) -> None:
        result = self.run_program("opt", "stencil.comp", "-o", "out.spv", "--strip-debug", "--split-loops", "--explain",
                                  "--stock=merge-blocks")
        self.assertRegex(result.stderr, r"^--split-loops: loop %\d+ in %\d+: split into 2 loops\n$")
        self.assertEqual(opcodes(self.dir / "out.spv").count(OP_LOOP_MERGE), 2)

    def test_a_crash_of_a_stock_pass_is_an_error_that_spares_out(self) -> None:
        out = self.write("out.spv", "precious")
        self.assert_refused("opt", self.generated(106, 2), "-o", out, "-O", "--loop-fusion=100", saying="--loop-fusion=100")
        self.assertEqual(out.read_text(), "precious")

    def test_bad_flags_are_refused(self) -> None:
        self.assert_refused("opt", "stencil.comp", "-o", "out.spv", "--nonsense", saying="unknown option or pass --nonsense")
        self.assert_refused("opt", "stencil.comp", "-o", "out.spv", "--split-loops=x", saying="expected a number")

    def test_skip_validation_takes_an_invalid_module(self) -> None:
        self.write("bad.spvasm", SHADER.replace("OpIAdd %4 %11", "OpIAdd %4 %99"))
        self.assert_refused("opt", "bad.spvasm", "-o", "out.spv", "--ssa", saying="bad.spvasm: invalid module")
        self.run_program("opt", "bad.spvasm", "-o", "out.spv", "--ssa", "--skip-validation")

    def optimized(self, *arguments) -> str:
        self.run_program("opt", "-o", "out.spvasm", *arguments)
        return (self.dir / "out.spvasm").read_text()

    def test_what_is_to_be_preserved_stays_across_all_passes(self) -> None:
        self.write("unused.frag", UNUSED)
        for passes in (["--sweep"], ["--merge-blocks", "-O", "--sweep"]):
            self.assertNotRegex(self.optimized("unused.frag", *passes), "Binding 1|SpecId")
            kept = self.optimized("unused.frag", "--preserve-bindings", *passes, "--preserve-spec-constants")
            self.assertTrue("Binding 1" in kept and "SpecId 3" in kept, kept)
        self.assertIn("Location 5", self.optimized("unused.frag", "--sweep", "--preserve-interface"))
        self.assertNotIn("Location 5", self.optimized("unused.frag", "-O"))
        if "v2023.1" in self.run_program("--version").stdout or "v2022" in self.run_program("--version").stdout:
            self.assert_refused("opt", "unused.frag", "-o", "a.spv", "-O", "--preserve-interface", saying="needs a newer")
        else:
            self.assertIn("Location 5", self.optimized("unused.frag", "--ssa", "-O", "--preserve-interface"))

    def test_legalizing_relaxes_validation(self) -> None:
        self.assert_refused("opt", FAULTS / "legalize.spvasm", "-o", "a.spv", "-O", saying="invalid module")
        self.assertNotIn("Function %", self.optimized(FAULTS / "legalize.spvasm", "--legalize-hlsl", "--validate-after-all")
                         .replace("OpFunction %", "").replace("OpTypeFunction %", ""))

    def test_validate_after_all_checks_even_without_validation(self) -> None:
        self.write("bad.spvasm", SHADER.replace("OpIAdd", "OpFAdd"))
        for flag in ("--merge-blocks", "--strip-debug"):
            self.optimized("bad.spvasm", flag, "--skip-validation")
            self.assert_refused("opt", "bad.spvasm", "-o", "a.spv", flag, "--skip-validation", "--validate-after-all",
                                saying="(?i)floating")

    def test_max_id_bound(self) -> None:
        self.write("large.spvasm", SHADER.replace("%14", "%5000000"))
        self.assert_refused("opt", "large.spvasm", "-o", "a.spv", "--ssa", saying="id bound")
        self.assertIn("%5000000", self.optimized("large.spvasm", "--strip-debug", "--max-id-bound=6000000"))
        self.assert_refused("opt", "large.spvasm", "-o", "a.spv", "--max-id-bound=9", saying="at least 4194303")

    def test_a_configuration_file_with_listings_and_times(self) -> None:
        self.write("passes.cfg", "\ufeff# Ours first.\r\n--ssa --print-all\r\n--ccp --strip-debug # --nonsense\r\n")
        said = self.run_program("opt", "stencil.comp", "-o", "a.spv", "-Oconfig=passes.cfg", "--time-report").stderr
        self.assertEqual([line for line in said.splitlines() if line.startswith("; IR")],
                         ["; IR before pass ssa", "; IR before pass ccp", "; IR before pass strip-debug", "; IR after last pass"])
        self.assertEqual(said.count("OpPhi"), 3)
        self.assertRegex(said, r"(?s)\d s  --ssa\n.*\d s  --ccp --strip-debug\n")
        self.write("loop.cfg", "-Oconfig=loop.cfg")
        self.assert_refused("opt", "stencil.comp", "-o", "a.spv", "-Oconfig=loop.cfg", saying="loop.cfg: -Oconfig may not")

    def test_a_terminal_gets_the_sizes(self) -> None:
        self.write("in.spvasm", SHADER)
        reader, terminal = pty.openpty()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, terminal)
        self.run_program("opt", "in.spvasm", "-o", "a.spv", "--strip-debug", capture_output=False, stderr=terminal)
        self.assertRegex(os.read(reader, 200).decode(), r"^20 instructions \(\d+ bytes\) -> 19 instructions")

    def test_help_and_list_name_the_passes(self) -> None:
        for arguments in (["opt", "--help"], ["list"]):
            self.assertIn("--split-loops[=N]", self.run_program(*arguments).stdout)

    def test_deps_shows_loop_dependences(self) -> None:
        self.assertRegex(self.run_program("deps", "stencil.comp", "--loops").stdout,
                         r"anti +data\.A\[i \+ 2\] .* -> data\.A\[i\] .* direction \(<\)  distance \(1\)")
        (loop,) = json.loads(self.run_program("deps", "stencil.comp", "--loops", "--format", "json").stdout)["loops"]
        self.assertEqual(loop["trip_count"], 29)
        self.assertEqual(loop["inductions"], [{"name": "i", "start": "2", "step": 2}])
        self.assertEqual([(each["kind"], each["distance"]) for each in loop["dependences"]],
                         [("flow", [0]), ("anti", [1]), ("flow", [1])])
