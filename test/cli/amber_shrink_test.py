"""Amber scripts as the input and the output of shrinking. SPVSHRINK_AMBER may name the real Amber."""
import json
import os
import subprocess
import unittest

from harness import LAVAPIPE, NEW_LAVAPIPE, PROGRAM, ROOT, CliTest, DeviceTest

AMBER = os.environ.get("SPVSHRINK_AMBER")
FAULTS = ROOT / "test/cli/faults"

HEAD = "#!amber\n# A comment.\nSHADER vertex v PASSTHROUGH\n"
FIRST = """SHADER tessellation_control first GLSL
#version 450
layout(vertices = 1) out;
layout(binding = 0) buffer B { int a, b; };
void main() { a = a * b; b = a / b; }
END"""
SECOND = "SHADER compute second GLSL TARGET_ENV vulkan1.1 FILE second.comp"
TAIL = "  # Of no kind that can be run.\nBUFFER b DATA_TYPE int32 SIZE 1 FILE BINARY data/b.bin\nSOMETHING new\n"
# It needs a file beside the script, a product in one shader, and a quotient as long as the other has a remainder.
FAILS = """test -e "$(dirname "$1")/data/b.bin" || exit 0
case $1 in *.amber) ;; *) exit 0;; esac
grep -q 'OpIMul\\|a \\* b' "$1" || exit 0
if grep -q 'OpSMod\\|second.comp' "$1"; then grep -q 'OpSDiv\\|a / b' "$1" || exit 0; fi
echo "error: the driver is confused" >&2; exit 1"""

# Its second RUN is the first that a miscompiled product changes.
PRODUCT = """#!amber
SHADER vertex v PASSTHROUGH
SHADER compute c GLSL
#version 450
layout(binding = 0) buffer B { int a[]; };
void main() { a[1] = a[0] + 2; }
END
SHADER fragment f GLSL
#version 450
layout(constant_id = 1) const int k = 0;
layout(binding = 0) readonly buffer B { int a[]; };
layout(location = 0) out ivec4 colour;
void main() { colour = ivec4(a[0] + 1, a[1] * k, 0, 0); }
END
BUFFER data DATA_TYPE int32 SIZE 500 FILL 3
BUFFER frame FORMAT R32G32B32A32_SINT
PIPELINE compute first
  ATTACH c
  BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
END
PIPELINE graphics second
  ATTACH v
  ATTACH f SPECIALIZE 1 AS int32 7
  FRAMEBUFFER_SIZE 4 4
  BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER frame AS color LOCATION 0
END
RUN first 1 1 1
RUN second DRAW_RECT POS 0 0 SIZE 4 4
EXPECT frame IDX 0 EQ 4 35 0 1
"""
# Integer and float products become differences.
MISCOMPILER = """#!/usr/bin/env -S python3 -SE
import struct, sys
code = open(sys.argv[1], "rb").read()
for right, wrong in (0x50084, 0x50082), (0x50085, 0x50083):
    code = code.replace(struct.pack("=I", right), struct.pack("=I", wrong))
open(sys.argv[2], "wb").write(code)
"""
WRONG = {
    "undrawn.frag": "layout(location = 0) out vec4 c; void main() { if (gl_FragCoord.x * 2.0 > 2.5) discard; c = vec4(0); }",
    "undrawn-depth.frag": "void main() { if (gl_FragCoord.x * 2.0 > 2.5) discard; gl_FragDepth = 0.0; }",
    "mixed.comp": "layout(binding = 0) buffer B { uint n; float f[]; }; layout(push_constant) uniform P { float p; };"
                  "void main() { f[2] = f[1] * p; }",
    "image.comp": "layout(binding = 0) uniform sampler2D t; layout(binding = 1, rgba8) uniform image2D o;"
                  "void main() { imageStore(o, ivec2(1), vec4(0, 0, texelFetch(t, ivec2(0), 0).x * 0.0, 0) + 0.5); }",
    "colour.frag": "layout(location = 0) in float v; layout(location = 1, component = 1) out float o;"
                   "void main() { o = v * 3.0; }",
    "depth.frag": "layout(location = 0) in float v; void main() { gl_FragDepth = v * 0.25; }",
    "out.vert": "layout(location = 2) in ivec2 a; layout(location = 0) out int o; void main() { o = a.x * a.y; }",
}


class AsAContainer(CliTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("in/a.amber", f"{HEAD}{FIRST}\n{SECOND}{TAIL}")
        self.write("in/second.comp", "#version 450\nlayout(binding = 0) buffer B { int a; };\nvoid main() { a %= 3; }")
        self.write("in/data/b.bin", "1234")
        self.script("fails", FAILS)

    def assert_shrunk(self, text: str) -> None:
        self.assertTrue(text.startswith(HEAD + "SHADER tessellation_control first SPIRV-ASM TARGET_ENV spv1.0\n"), text)
        self.assertIn("END\nSHADER compute second SPIRV-ASM TARGET_ENV vulkan1.1\n", text)
        self.assertTrue(text.endswith("END" + TAIL), text)
        self.assertEqual([word in text for word in ("OpIMul", "OpSDiv", "OpSMod")], [True, False, False])

    def test_named_files_go_beside_a_result_and_replace_nothing(self) -> None:
        crash = ("crash", "in/a.amber", "--step-limit=0", "-o", "out.amber")
        self.write("data/b.bin", "mine")
        self.assert_refused(*crash, "--", "./fails", "@@", saying="data/b.bin: the result needs")
        self.assertEqual((self.dir / "data/b.bin").read_text(), "mine")
        (self.dir / "data/b.bin").unlink()
        self.run_program(*crash, "--report", "report", "--", "./fails", "@@")
        for folder in self.dir, self.dir / "report":
            self.assertEqual((folder / "data/b.bin").read_text(), "1234")
        self.script("needs-data", '[ -e "$(dirname "$1")/data/b.bin" ] && exit 7; exit 8')
        self.run_program(*crash, "--match=exit 7", "--report", "second", "--", "./needs-data", "@@")
        self.assertEqual(self.shell(["second/reproduce.sh"]).returncode, 7)
        self.write("in/a.amber", f"{HEAD}{FIRST}\n{SECOND}{TAIL}".replace("data/b.bin", "./output.txt"))
        self.assert_refused(*crash, "--report", "third", "--", "./fails", "@@", saying="a report has its own file")
        self.run_program("triage", "in/a.amber", "-o", "clash", "--", "./fails", status=1)
        self.assertIn("its own file", (self.dir / "clash/report.json").read_text())
        self.write("in/a.amber", f"{HEAD}{FIRST}\n{SECOND}{TAIL}".replace("data/", "../data/"))
        self.assert_refused(*crash, "--", "./fails", "@@", saying="'../data/b.bin', which a copy of the script would not find")
        self.run_program("triage", "in/a.amber", "-o", "skipped", "--", "./fails", status=1)
        self.assertIn("would not find", (self.dir / "skipped/report.json").read_text())

    def test_reduce_takes_the_shaders_in_turn_until_none_shrinks(self) -> None:
        self.script("test.sh", '! ./fails "$1"')
        said = self.run_program("in/a.amber", "-o", "out.amber", "--", "./test.sh").stderr
        self.assert_shrunk((self.dir / "out.amber").read_text())
        self.assertNotIn("warning", said)
        self.assert_refused("in/a.amber", "-o", "in/a.amber", "--", "true", saying="never replaced")
        self.assert_refused("in/a.amber", "-o", "out.spv", "--", "true", saying="name it .amber")

    def test_triage_gives_the_bucket_the_script(self) -> None:
        self.run_program("triage", "in/a.amber", "-o", "report", "--", "./fails")
        bucket, = json.loads((self.dir / "report/report.json").read_text())["buckets"]
        self.assert_shrunk((self.dir / "report" / bucket["amber"]).read_text())
        self.assertIn("./fails reduced.amber", (self.dir / "report" / bucket["markdown"]).read_text())

    def test_a_shader_stays_if_the_failure_needs_its_text(self) -> None:
        self.script("text.sh", 'grep -q "a / b" "$1" && echo "error: a quotient" >&2 && exit 1; exit 0')
        said = self.run_program("crash", "in/a.amber", "-o", "out.amber", "--", "./text.sh").stderr
        self.assertIn("the shader 'first' stays as it is", said)
        self.assertEqual(said.count("Signature"), 1)
        self.assertIn(FIRST + "\nSHADER compute second SPIRV-ASM", (self.dir / "out.amber").read_text())

    def test_one_pipeline_is_left_and_a_quoted_name_stays_one_word(self) -> None:
        self.write("b.amber", PRODUCT.replace("compute c ", 'compute "my c" ').replace("ATTACH c", 'ATTACH "my c"'))
        self.run_program("b.amber", "-o", "o.amber", "--", "grep", "-q", "RUN first")
        self.assertRegex((self.dir / "o.amber").read_text(), '(?s)^#!amber\nSHADER compute "my c" SPIRV-ASM[^"]*"main".*'
                         'OpFunctionEnd\nEND\nPIPELINE compute first\n  ATTACH "my c"\nEND\nRUN first 1 1 1\n$')

    def test_a_failing_expect_is_no_test(self) -> None:
        self.write("b.amber", PRODUCT)
        run = [PROGRAM, "run", "--device", "reference"]
        self.assertRegex(self.run_program("crash", "b.amber", "-o", "o.amber", "--", *run, status=1).stderr,
                         "no test for shrinking.*mismatch")
        self.assertRegex(self.run_program("b.amber", "-o", "o.amber", "--step-limit=0", "--", "true").stderr,
                         "empty shaders.*mismatch")


class WrongResults(DeviceTest):
    driver = LAVAPIPE or "none.json"

    def status_under_amber(self, name: str, driver: str) -> int:
        return subprocess.run([AMBER, "-d", name], cwd=self.dir, capture_output=True, check=False,
                              env={**self.env, "VK_ICD_FILENAMES": driver, "VK_DRIVER_FILES": driver}).returncode

    def assert_tells_right_from_wrong(self, name: str, *flags: str) -> str:
        """The script fails on the command's output, and passes with the original shader attached in its place."""
        self.script("compiler", MISCOMPILER, first_line="")
        self.run_program("mismatch", name, "-o", "wrong.amber", "--device", "reference", *flags,
                         "--", "./compiler", "@@", "@out")
        text = (self.dir / "wrong.amber").read_text()
        stage = name.rpartition(".")[2].replace("amber", "frag")
        self.write("right.amber", text.replace(f"ATTACH {stage}", "ATTACH original"))
        self.run_program("run", "wrong.amber", "--device", "reference", status=2)
        self.run_program("run", "right.amber", "--device", "reference")
        if AMBER and LAVAPIPE:
            self.assertEqual([self.status_under_amber(each, LAVAPIPE) for each in ("wrong.amber", "right.amber")], [1, 0])
        self.assertFalse((self.dir / "wrong.amber.spvasm").exists())
        return text

    def test_every_kind_of_result_gets_an_expect_and_little_data(self) -> None:
        for name, text in WRONG.items():
            with self.subTest(name):
                self.write(name, "#version 450\n" + text)
                script = self.assert_tells_right_from_wrong(name, "--step-limit=0", "--size=3x1")
                self.assertLess(len(script.rpartition("OpFunctionEnd")[2]), 1200, script)

    def test_an_expect_tells_one_zero_from_the_other(self) -> None:
        self.write("minus-zero.bin", b"\0\0\0\x80" * 2)
        wrong = self.binary((FAULTS / "signed-zero.spvasm").read_text().replace("%16 %float_0", "%16 %16"), "wrong.spv")
        self.run_program("mismatch", FAULTS / "signed-zero.spvasm", "-o", "wrong.amber", "--device", "reference",
                         "--step-limit=0", "--buffer", "0:0=minus-zero.bin", "--", "sh", "-c", 'cp "$0" "$2"', wrong, "@@", "@out")
        self.write("right.amber", (self.dir / "wrong.amber").read_text().replace("ATTACH comp", "ATTACH original"))
        self.run_program("run", "wrong.amber", "--device", "reference", status=2)
        self.run_program("run", "right.amber", "--device", "reference")

    def test_mismatch_takes_a_scripts_pipeline_and_data(self) -> None:
        self.write("a.amber", PRODUCT)
        script = self.assert_tells_right_from_wrong("a.amber", "--step-limit=0")
        for line in ("SIZE 2 FILL 0", "SPECIALIZE 1 AS uint32 7", "FRAMEBUFFER_SIZE 1 1", "EXPECT output0 IDX 0 EQ 1 0\n"):
            self.assertIn(line, script)
        self.assertIn("no mismatch", self.run_program("mismatch", "a.amber", "-o", "o.amber", "--device", "reference",
                                                      "--against", "reference", status=1).stderr)

    def test_mismatch_gives_the_command_a_scripts_vertex_shader_too(self) -> None:
        self.script("compiler", MISCOMPILER, first_line="")
        vertex = "GLSL\n#version 450\nlayout(location = 0) in vec4 p;\nvoid main() { gl_Position = vec4(p.x * 2.0, p.y, 0, 1); }\nEND"
        self.write("a.amber", PRODUCT.replace("PASSTHROUGH", vertex).replace("a[1] * k", "k"))
        self.run_program("mismatch", "a.amber", "-o", "o.spvasm", "--device", "reference", "--step-limit=0", "--report", "bug",
                         "--", "./compiler", "@@", "@out")
        self.assertIn("OpEntryPoint Vertex", (self.dir / "o.spvasm").read_text())
        self.assertEqual(self.shell("bug/reproduce.sh").returncode, 2)

    @unittest.skipUnless(LAVAPIPE, "needs lavapipe")
    def test_the_script_of_a_mismatch_keeps_the_draws_state(self) -> None:
        self.script("compiler", MISCOMPILER, first_line="")
        self.write("a.amber", PRODUCT.replace("  FRAMEBUFFER_SIZE", "  VIEWPORT 0 0 SIZE 2 4\n  FRAMEBUFFER_SIZE"))
        self.run_program("mismatch", "a.amber", "-o", "o.amber", "--step-limit=0", "--", "./compiler", "@@", "@out")
        self.assertIn("FRAMEBUFFER_SIZE 1 1\n  VIEWPORT 0.0 0.0 SIZE 2.0 4.0 ", (self.dir / "o.amber").read_text())
        self.run_program("run", "o.amber", status=2)

    def test_no_output_replaces_a_file_that_is_read(self) -> None:
        self.script("compiler", MISCOMPILER, first_line="")
        self.write("a.comp", "#version 450\n" + WRONG["mixed.comp"])
        self.write("a.amber", PRODUCT.replace("FILL 3", "FILE BINARY data"))
        for name in "data", "o.amber.spvasm":
            self.write(name, "1234")
        compare = ["--device", "reference", "--step-limit=0", "--", "./compiler", "@@", "@out"]
        for arguments in (["a.amber", "-o", "data", "--", "true"], ["mismatch", "a.comp", "--push", "data", "-o", "data", *compare],
                          ["mismatch", "a.comp", "--with", "data", "-o", "o.spv", "--stats-json", "data", *compare],
                          ["crash", "a.comp", "--vulkan", "--with", "data", "-o", "./data"],
                          ["run", "a.comp", "--buffer", "0:0=data", "--image", "data"]):
            self.assert_refused(*arguments, saying="data: writing it would overwrite an input")
        self.run_program("mismatch", "a.comp", "-o", "o.amber", *compare)
        self.assertEqual([(self.dir / name).read_text() for name in ("data", "o.amber.spvasm")], ["1234"] * 2)

    def test_what_amber_cannot_express_is_said_and_the_result_is_kept(self) -> None:
        self.script("compiler", MISCOMPILER, first_line="")
        self.write("a.comp", "#version 450\nlayout(binding = 0, r32i) uniform iimageCube c;\n"
                             "void main() { imageStore(c, ivec3(0), imageLoad(c, ivec3(1)) * 3); }")
        said = self.run_program("mismatch", "a.comp", "-o", "o.amber", "--device", "reference", "--step-limit=0",
                                "--", "./compiler", "@@", "@out", status=3).stderr
        self.assertIn("Amber cannot express the pipeline: it has no cube or arrayed images", said)
        self.assertIn("OpIMul", (self.dir / "o.amber.spvasm").read_text())
        self.assert_refused("a.comp", "-o", "o.amber", "--", "true", saying="only `crash --vulkan` and `mismatch`")

    @unittest.skipUnless(LAVAPIPE, "needs lavapipe")
    def test_a_drivers_buckets_lead_with_scripts(self) -> None:
        self.run_program("triage", FAULTS / "two-driver-bugs", "-o", "report", "--vulkan", "--step-limit=0")
        buckets = json.loads((self.dir / "report/report.json").read_text())["buckets"]
        if not buckets:
            self.skipTest("this lavapipe has neither bug")
        for bucket in buckets:
            script = "report/" + bucket["amber"]
            self.assertRegex((self.dir / "report" / bucket["markdown"]).read_text(), r"^# [^#]*\n## To reproduce\n[^#]* amber .*reduced.amber\n")
            self.assertIn("VK_ERROR_UNKNOWN", self.run_program("run", script, status=1).stderr)
            if AMBER:
                self.assertNotEqual(self.status_under_amber(script, LAVAPIPE), 0)
            if AMBER and NEW_LAVAPIPE and "copylogical" in bucket["source"]:
                self.assertEqual(self.status_under_amber(script, NEW_LAVAPIPE), 0)
