"""Inputs and outputs as the program meets them. test/io covers the formats in detail."""
import os
import resource
import subprocess
import unittest

from harness import OP_IMUL, SHADER, CliTest, needs, opcodes

GLSL = """#version 450
#include "scale.h"
layout(binding = 0) buffer Data { uint x; };
void main() { x = SCALE(x, FACTOR); }
"""
KEEP = ("--step-limit=0", "--", "true")


class InputsTest(CliTest):
    def test_assembly_out_is_a_faithful_input(self):
        original = self.binary()
        self.run_program("in.spv", "-o", "it's \"a\" файл.spvasm", *KEEP)
        self.assertIn("%13 = OpIMul %4 %12 %6", (self.dir / "it's \"a\" файл.spvasm").read_text())
        self.run_program("it's \"a\" файл.spvasm", "-o", "again.spv", *KEEP)
        self.assertEqual((self.dir / "again.spv").read_bytes(), original.read_bytes())

    def test_stdin_to_stdout(self):
        result = self.run_program("-", "-o", "-", *KEEP, input=SHADER.encode("utf-16"), encoding=None, errors=None)
        self.assertEqual(result.stdout, self.binary().read_bytes())

    def test_glsl_with_includes_and_macros(self):
        self.write("headers/scale.h", "#define SCALE(a, b) ((a) * (b))\n".encode("utf-16"))
        self.run_program("-", "--stage", "comp", "-Iheaders", "-DFACTOR=3u", "-o", "out.spv", *KEEP, input=GLSL)
        self.assertIn(OP_IMUL, opcodes(self.dir / "out.spv"))

    @needs("glslangValidator")
    def test_hex_words_from_glslang(self):
        source = self.generated(1, 1)
        for flags in (["-o", "plain.spv"], ["-x", "-o", "words.txt"], ["--vn", "shader", "-o", "array.h"]):
            subprocess.run(["glslangValidator", "-V", source, *flags], cwd=self.dir, check=True, capture_output=True)
        for name in ("words.txt", "array.h"):
            self.assertEqual(self.binary(self.dir / name).read_bytes(), (self.dir / "plain.spv").read_bytes())

    def test_bad_input_leaves_out_untouched(self):
        good = self.binary().read_bytes()
        out = self.write("out.spv", "precious")
        self.write("empty.spv", "")
        self.write("cut.spv", good[:48])
        self.write("picture.spv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
        self.write("invalid.spvasm", SHADER.replace("%12 %6", "%99 %6"))
        (self.dir / "folder").mkdir()
        with self.write("huge.spv", good).open("ab") as huge:
            huge.truncate(1 << 30)
        for name, saying in [("empty.spv", "empty"), ("cut.spv", "truncated"), ("picture.spv", "not SPIR-V"),
                             ("invalid.spvasm", "invalid module.*--no-validate"), ("folder", "is a folder"),
                             ("missing.spv", "No such file"), ("huge.spv", "limit of 256 MiB")]:
            with self.subTest(name):
                self.assert_refused(name, "-o", out, "true", saying=f"{name}: .*{saying}")
                self.assertEqual(out.read_text(), "precious")
        self.run_program("invalid.spvasm", "-o", out, "--no-validate", "true")
        self.assertLess(len(opcodes(out)), 20)

    def test_text_that_crashes_glslang_costs_only_that_input(self):
        text = "RWBuffer<int> b : register(u0);\n[numthreads] void main() { b[0] = 1; }\n"
        self.write("in/a.comp.hlsl", text)
        self.write("in/b.amber", f"#!amber\nSHADER compute s HLSL\n{text}END\n")
        self.write("in/c.comp", "#version 450\nvoid main() {}\n")
        self.assertRegex(self.run_program("deps", "in/a.comp.hlsl", status=1).stderr, "a.comp.hlsl: does not compile: .*glslang")
        self.assertIn("1 passed, 2 skipped", self.run_program("triage", "in", "-o", "report", "-j1", "--", "true").stderr)

    def test_out_that_cannot_be_written(self):
        self.binary()
        self.assert_refused("in.spv", "-o", "missing/out.spv", "touch", saying="missing/out.spv: cannot write: No such")
        self.assert_refused("in.spv", "-o", ".", "touch", saying="is a folder")

    @unittest.skipIf(os.geteuid() == 0, "root can write anywhere")
    def test_read_only_folder(self):
        self.binary()
        (self.dir / "locked").mkdir(0o555)
        self.assert_refused("in.spv", "-o", "locked/out.spv", "true", saying="locked/out.spv: .*Permission denied")

    def test_full_disk_leaves_out_untouched(self):
        room = self.binary().stat().st_size
        out = self.write("out.spvasm", "precious")
        self.assert_refused("in.spv", "-o", out, "--smallest", "true", saying="out.spvasm: cannot write: File too large",
                            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
        self.assertEqual(out.read_text(), "precious")
        self.assertEqual(sorted(os.listdir(self.dir)), ["in.spv", "in.spv.txt", "out.spvasm"])
