"""No file of the user's is written by a command that we run, or replaced by an output of ours."""
import json
import os
import re
import shutil
import sys

from harness import HAS_IMUL, OP_IMUL, PROGRAM, CliTest, DeviceTest, needs, opcodes

PRODUCT = """#version 450
layout(binding = 0) buffer B { uint x[4]; };
void main() { x[0] = x[1] * (x[2] | %du); }
"""
SCRIPT = "#!amber\nSHADER compute c GLSL\n#version 450\nvoid main() {}\nEND\n"

# Turns every OpIMul into an OpIAdd.
SPOILER = f"""#!{sys.executable} -SE
import struct, sys
code = open(sys.argv[1], "rb").read()
open(sys.argv[2], "wb").write(code.replace(struct.pack("=I", 0x50084), struct.pack("=I", 0x50080)))
"""


class Commands(CliTest):
    def setUp(self):
        super().setUp()
        self.script("spoil.py", SPOILER, first_line="")
        self.write("a.comp", PRODUCT % 3)
        self.mid = self.write("mid.spv", "mine")

    def mismatch(self, *arguments, **options):
        return self.run_program("mismatch", "a.comp", "-o", "out.spv", "--device=reference", "--step-limit=3", *arguments,
                                **options)

    def test_mismatch_runs_its_command_in_a_scratch_folder(self):
        said = self.mismatch("--", "./spoil.py @@ mid.spv && cp mid.spv @out").stderr
        self.assertIn("Wrong: the command", said)
        self.assertEqual(self.mid.read_text(), "mine")
        self.mismatch("--cwd", "--", "./spoil.py @@ mid.spv && cp mid.spv @out")
        self.assertIn(OP_IMUL - 4, opcodes(self.mid))

    def test_jobs_of_a_triage_share_no_file(self):
        for number in range(8):
            self.write(f"in/{number}.comp", PRODUCT % (2 * number + 1))
        said = self.run_program("triage", "in", "-o", "report", "--mismatch", "--device=reference", "-j4", "--",
                                "cp @@ mid.spv && sleep 0.05 && cp mid.spv @out").stderr
        self.assertIn("8 passed, 0 skipped, 0 failed", said)
        self.assertEqual(self.mid.read_text(), "mine")

    def test_commands_that_share_a_file_outside_get_one_job(self):
        shared = self.dir / "shared.spv"
        self.script("tool", f'cat "$1" >{shared}; sleep 0.02; cmp -s "$1" {shared} || echo "error: a race"; ! {HAS_IMUL}')
        for number in range(501):
            self.write(f"big/{number}", "")
        for command, place in [(["./tool"], shared), ([f"cp @@ {self.dir}/new.spv; ./spoil.py"], self.dir / "new.spv"),
                               (["cd big && ../spoil.py"], "big")]:
            said = self.run_program("triage", "a.comp", "-o", f"report-{len(command[0])}", "--step-limit=0", "--", *command,
                                    status=0 if command == ["./tool"] else 1).stderr
            self.assertIn(f"Jobs would share {place}, so there is only one", said)
        for flags, jobs in ([], 1), (["-j2"], 2):
            self.run_program("crash", "a.comp", "-o", "out.spv", "--step-limit=2", "--stats-json=s.json", *flags, "--", "./tool")
            self.assertEqual(json.loads((self.dir / "s.json").read_text())["jobs"], jobs)
        harmless = f'cat {self.dir}/a.comp @@ >/dev/null >/tmp/x.$$; rm /tmp/x.$$'
        self.assertNotIn("Jobs would", self.run_program("triage", "a.comp", "-o", "fine", "--", harmless).stderr)

    def test_mismatch_compares_the_last_output_and_its_report_repeats_the_steps(self):
        said = self.mismatch("--then", "./spoil.py @out @out.2", "--report=r", "--", "cp", "@@", "@out").stderr
        self.assertIn("Wrong: the command", said)
        self.assertEqual(self.shell(["r/reproduce.sh"]).returncode, 2)
        self.script("spoil.py", 'cp "$1" "$2"')
        self.assertEqual(self.shell(["r/reproduce.sh"]).returncode, 0)
        self.script("spoil.py", "echo ': no mismatch: '; exit 1")
        self.assertEqual(self.shell(["r/reproduce.sh"]).returncode, 1)
        self.assertIn("no mismatch", self.mismatch("--then", "cp @@ @out", "--", "false || : @@ @out", status=1).stderr)

    @needs("spirv-cross")
    def test_an_output_may_be_named_for_its_stage(self):
        self.assertIn("no mismatch", self.mismatch("--", "spirv-cross", "-V", "@@", "--output", "@out.@stage", status=1).stderr)

    def test_a_program_that_the_command_rewrites_stays(self):
        self.script("t.sh", f'echo new > "$2"; ! {HAS_IMUL}')
        self.script("gen.sh", "echo old")
        shutil.copy("/bin/true", self.dir / "a.out")
        for name in ("gen.sh", "a.out"):
            before = (self.dir / name).read_bytes()
            self.run_program("crash", "a.comp", "-o", "out.spv", "--step-limit=2", "--report", name + ".r", "--", "./t.sh", "@@", name)
            self.assertEqual(self.shell([name + ".r/reproduce.sh"]).returncode, 1)
            self.assertEqual((self.dir / name).read_bytes(), before)

    def test_a_script_under_a_wrapper_finds_its_modules(self):
        self.write("tools/helper.py", "STATUS = 7")
        self.write("tools/tool.py", "import helper, sys\nsys.exit(helper.STATUS if len(sys.argv) > 1 else 0)")
        said = self.run_program("crash", "a.comp", "-o", "out.spv", "--step-limit=0", "--match=exit", "--", "env", sys.executable,
                                "tools/tool.py").stderr
        self.assertIn("exit 7", said)
        self.assertEqual(sorted(os.listdir(self.dir / "tools")), ["helper.py", "tool.py"])

    def test_a_script_that_waits_for_a_failure_gets_its_bare_name_at_any_number_of_jobs(self):
        self.script("t.sh", f'cp "$1" "opt_$1" || exit 0; rm "opt_$1"; {HAS_IMUL}')
        self.assertIn("bare file name", self.run_program("a.comp", "-o", "out.spv", "-j2", "--", "./t.sh").stderr)
        self.assertIn(OP_IMUL, opcodes(self.dir / "out.spv"))


class Outputs(CliTest):
    def test_none_replaces_what_the_run_reads_or_executes(self):
        self.binary()
        self.script("test.sh", '"$(dirname "$0")/helper" && grep -f patterns')
        self.write("patterns", "a")
        self.script("helper", "true")
        self.script("bin/tool", "false")
        self.write("flags", "--merge-blocks")
        self.write("list.rsp", "--rules rules")
        self.write("rules", "none")
        self.write("old.amber", SCRIPT)
        self.write("nameless", SCRIPT)
        os.symlink("test.sh", self.dir / "link")
        self.env["PATH"] += f":{self.dir}/bin"
        before = {path: path.read_bytes() for path in self.dir.rglob("*") if path.is_file()}
        for arguments in (["in.spv", "-o", "test.sh", "--", "./test.sh"],
                          ["in.spv", "-o", "link", "--", "sh test.sh"],
                          ["in.spv", "-o", "helper", "--", "./test.sh"],
                          ["in.spv", "-o", "patterns", "--", "./test.sh"],
                          ["crash", "in.spv", "-o", "bin/tool", "--", "false", "-Ibin"],
                          ["in.spv", "-o", "o.spv", "--stats-json", "test.sh", "--", "./test.sh"],
                          ["in.spv", "-o", "in.spv", "--", "cmp", "in.spv"],
                          ["crash", "in.spv", "-o", "bin/tool", "--", "env", "tool"],
                          ["crash", "in.spv", "-o", "rules", "--", "tool", "@list.rsp"],
                          ["crash", "in.spv", "-o", "test.sh", "--then", "./test.sh @out", "--", "cp", "@@", "@out"],
                          ["mismatch", "in.spv", "-o", "o.spv", "--image", "helper", "--", "./helper", "@@", "@out"],
                          ["opt", "in.spv", "-o", "flags", "-Oconfig=flags"]):
            with self.subTest(arguments):
                self.assert_refused(*arguments, saying="would overwrite an input")
        for name in ("old.amber", "nameless"):
            self.assert_refused("opt", "in.spv", "-o", name, saying="Amber script")
            self.assert_refused("in.spv", "-o", "o.spv", "--stats-json", name, "--", "true", saying="Amber script")
        self.assertEqual({path: path.read_bytes() for path in self.dir.rglob("*") if path.is_file()}, before)

    def test_no_two_are_one_file(self):
        self.binary()
        for flags in (["-o", "o.amber", "--stats-json", "o.amber.spvasm"], ["-o", "r/output.txt", "--report", "r"],
                      ["-o", "r", "--report", "r"], ["-o", "p.first.png", "--image", "p.png"]):
            with self.subTest(flags):
                self.assert_refused("mismatch", "in.spv", *flags, "--", "cp", "@@", "@out", saying="writes it too")

    def test_out_may_be_the_commands_own_output_too(self):
        self.binary()
        self.script("t.sh", f'echo theirs > "$3"; ! {HAS_IMUL}')
        for _ in range(2):
            self.run_program("crash", "in.spv", "-o", "out.spv", "--step-limit=1", "--", "./t.sh", "@@", "-o", "out.spv")
            self.assertIn(OP_IMUL, opcodes(self.dir / "out.spv"))

    def test_another_failure_is_not_saved_over_one_that_was_edited(self):
        self.script("t.sh", f"{HAS_IMUL} && exit 5; exit 6")
        self.run_program("crash", self.binary(), "-o", "out.spv", "-j1", "--", "./t.sh")
        other, = self.dir.glob("out.other-*")
        other.write_text("data")
        for _ in range(2):
            self.run_program("crash", "in.spv", "-o", "out.spv", "-j1", "--", "./t.sh")
        self.assertEqual(other.read_text(), "data")
        self.assertEqual(len(list(self.dir.glob("out.other-*"))), 2)

    def test_a_triage_keeps_nothing_that_it_reads_among_its_buckets(self):
        self.binary(name="in.spv")
        self.script("report/buckets/mine/t.sh", "false")
        self.assert_refused("triage", "in.spv", "-o", "report", "--", "report/buckets/mine/t.sh", saying="would overwrite")
        self.assert_refused("triage", "report/buckets", "-o", "report", "--", "false", saying="would overwrite")

    @needs("strace")
    def test_what_replaces_a_file_is_on_the_disk_first(self):
        self.binary()
        self.shell(["strace", "-o", "calls", "-e", "trace=fsync,/^rename", PROGRAM, "opt", "in.spv", "-o", "in.spv"])
        calls = [line[:5] for line in (self.dir / "calls").read_text().splitlines() if "(" in line]
        if not calls:
            self.skipTest("ptrace is not allowed")
        self.assertEqual(calls, ["fsync", "renam"])


class Reruns(CliTest):
    def test_a_change_to_any_file_that_the_command_names_is_noticed(self):
        self.binary()
        self.script("wrapper.sh", './tool "$@"')
        self.write("list.rsp", "flags")
        self.script("libs.sh", f"export LD_LIBRARY_PATH={self.dir}/lib")
        self.script("words.sh", f"cat {self.dir}/words.txt")
        self.write("main.py", "import parts.helper")
        self.env["HOME"] = str(self.dir)
        for number, (command, changed) in enumerate([(["timeout", "10", "./tool"], "tool"), (["sh", "tool"], "tool"),
                                                     (["./tool @@ | cat"], "tool"), (["true", "-Oconfig=flags"], "flags"),
                                                     (["true", "@list.rsp"], "flags"), (["true", "-Iinclude"], "include/a.h"),
                                                     (["true", f"{self.dir}/flags"], "flags"), (["sh", "wrapper.sh", "tool"], "tool"),
                                                     (["env", f"PATH={self.dir}/bin:/bin", "cc"], "bin/cc"), (["~/tool @@"], "tool"),
                                                     (["true", f"-I{self.dir}/include"], "include/a.h"),
                                                     (["./libs.sh"], "lib/liba.so.1"), (["./words.sh"], "words.txt"), (["true", "main.py"], "parts/helper.py")]):
            with self.subTest(command):
                arguments = ["triage", "in.spv", "-o", f"report{number}", "--", *command]
                self.script(changed, "true", *([""] if changed.endswith(".txt") else []))
                self.run_program(*arguments)
                self.assertNotIn("Ran 1", self.run_program(*arguments).stderr)
                self.script(changed, "true  # Rebuilt.", *([""] if changed.endswith(".txt") else []))
                self.assertIn("Ran 1", self.run_program(*arguments).stderr)
                self.assertEqual(json.loads((self.dir / f"report{number}/report.json").read_text())["buckets"], [])

    @needs("cc")
    def test_a_change_to_a_library_of_the_command_is_noticed(self):
        self.write("tool.c", "int status(void); int main(void) { return status(); }")
        arguments = ["triage", self.binary(), "-o", "report", "--step-limit=0", "--", "./tool"]
        for status, summary in ("*(volatile int*)0", "0 passed"), ("0", "1 passed"):
            self.write("lib/part.c", f"int status(void) {{ return {status}; }}")
            self.shell("cc -shared -fPIC lib/part.c -o lib/libpart.so")
            self.shell(f"[ -e tool ] || cc tool.c -Llib -lpart -Wl,-rpath,{self.dir}/lib -o tool")
            self.assertIn(summary, self.run_program(*arguments).stderr)
        self.assertNotIn("Ran 1", self.run_program(*arguments).stderr)

    def test_a_change_to_a_file_that_an_input_includes_is_noticed(self):
        self.script("t.sh", f"! {HAS_IMUL}")
        self.write("a.comp", '#version 450\n#extension GL_GOOGLE_include_directive : require\n#include "body.h"\n')
        for operator, summary in ("+", "1 passed"), ("*", "0 passed"):
            self.write("body.h", f"shared uint a; void main() {{ a = a {operator} a; }}\n")
            said = self.run_program("triage", "a.comp", "-o", "report", "--step-limit=0", "--", "./t.sh").stderr
            self.assertIn(summary, said)

    def test_a_log_that_the_command_writes_is_no_reason_to_start_afresh(self):
        self.binary(name="a.spv")
        arguments = ["-o", "report", "--", "sh", "-c", f"echo ran | tee -a {self.dir}/log"]
        self.run_program("triage", "a.spv", *arguments)
        self.binary(name="b.spv")
        for _ in range(2):
            self.run_program("triage", "a.spv", "b.spv", *arguments)
        self.assertEqual((self.dir / "log").read_text(), "ran\nran\n")
        self.write("log", "It was an input after all.")
        self.assertIn("Ran 2", self.run_program("triage", "a.spv", "b.spv", *arguments).stderr)

    def test_a_bucket_reproduces_though_its_shader_was_replaced(self):
        self.script("t.sh", f"! {HAS_IMUL}")
        arguments = ["triage", self.binary(), "-o", "report"]
        self.run_program(*arguments, "--step-limit=1", "--", "./t.sh")
        bucket, = (self.dir / "report/buckets").iterdir()
        (bucket / "reduced.spv").write_text("mine")
        self.run_program(*arguments, "--", "./t.sh")
        self.assertEqual((bucket / "reduced.spv").read_text(), "mine")
        self.assertEqual(self.shell([bucket / "reproduce.sh"]).returncode, 1)

    def test_a_report_of_an_older_version_may_have_other_variables(self):
        arguments = ["triage", self.binary(), "-o", "report", "--", "true"]
        self.run_program(*arguments)
        journal = self.dir / "report/journal.jsonl"
        newer = journal.read_text().replace('"true @@"', '"MESA_SHADER_CACHE_DIR=/x true @@"')
        journal.write_text(newer)
        self.assert_refused(*arguments, saying="another command")
        journal.write_text(re.sub(r"signatures=\d+", "signatures=2", newer))
        self.assertIn("Ran 1", self.run_program(*arguments).stderr)


class UnderAnotherName(DeviceTest):
    def test_our_own_complaint_is_never_the_drivers_failure(self):
        self.binary()
        shutil.copy(PROGRAM, self.dir / "renamed")
        self.script("wrapper", 'exec "$(dirname "$0")/renamed" run "$1" --compile-only --with in.spv 2>/dev/null')
        for command in (["--vulkan", "--with", "in.spv"], ["--", "./wrapper", "@@", "in.spv"],
                        ["--", "./renamed", "run", "@@", "--no-such-flag"]):
            with self.subTest(command):
                done = self.shell(["./renamed", "crash", "in.spv", "-o", "out.spv", *command])
                self.assertEqual(done.returncode, 3, done.stdout)
