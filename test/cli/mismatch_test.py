"""How `mismatch` uses the reference: who is wrong, and whether the report is fair."""
import os
import struct
import sys
import unittest

from harness import FAULTS, LAVAPIPE, NEW_LAVAPIPE, OP_IMUL, CliTest, DeviceTest, opcodes

HEADER = "#version 450\nlayout(binding = 0) buffer Data { uint data[8]; float reals[8]; };\n"
PRODUCT = HEADER + "void main() { data[2] += 7u; data[0] = data[1] * data[3]; }"
OUT_OF_BOUNDS = HEADER + "void main() { uint t[2] = {1u, 2u}; data[0] = data[1] * data[2] + t[data[3] | 2u]; }"
COLOURS = """#version 450
layout(binding = 0) uniform In { uint n; };
layout(location = 0) in float x;
layout(location = 0) out vec4 colour;
void main() { colour = vec4(x, float((n | 1u) * 9u & 255u) / 255.0, dFdx(x), 1.0); }"""
SCRIPT = """#!amber
SHADER compute product GLSL
#version 450
layout(binding = 0) buffer Data { uint a, b, c; };
void main() { if (b == 12345u) a = b * c; }
END
BUFFER data DATA_TYPE uint32 DATA 0 12345 3 END
PIPELINE compute pipeline
  ATTACH product
  BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN pipeline 1 1 1
"""
IMUL, ISUB, UDIV, FMUL, FADD = 0x50084, 0x50082, 0x50086, 0x50085, 0x50081


def lines_of_blame(said: str) -> list[str]:
    return [line for line in said.splitlines() if line.startswith(("Wrong:", "The reference cannot tell"))]


class Mismatches(CliTest):
    def swapping(self, old: int, new: int, form: str = "=I") -> list[str]:
        """A compiler that turns one instruction into another."""
        self.script("compiler", f"import sys\nopen(sys.argv[2], 'wb').write(open(sys.argv[1], 'rb').read()"
                                f".replace({struct.pack(form, old)!r}, {struct.pack(form, new)!r}))", f"#!{sys.executable} -SE\n")
        return ["--", "./compiler", "@@", "@out"]

    def mismatch(self, shader, *arguments: str, status: int = 0, name: str = "a.comp") -> str:
        path = self.write(name, shader) if isinstance(shader, str) else shader
        return self.run_program("mismatch", path, "-o", "out.spv", *arguments, status=status).stderr


class WithoutDriver(Mismatches):
    def setUp(self) -> None:
        super().setUp()
        self.env |= {"VK_ICD_FILENAMES": "none.json", "VK_DRIVER_FILES": "none.json"}

    def test_a_command_is_judged_on_the_reference(self) -> None:
        said = self.mismatch(PRODUCT, *self.swapping(IMUL, ISUB))
        self.assertEqual(lines_of_blame(said), ["Wrong: the command"])
        self.assertNotIn("Confirmed", said)
        self.assertIn(OP_IMUL, opcodes(self.dir / "out.spv"))
        self.assertLess(len(opcodes(self.dir / "out.spv")), 28)

    def test_a_command_may_write_more_outputs_of_a_vertex_but_not_fewer(self) -> None:
        shader = ("#version 450\nlayout(location = 0) in vec4 p; layout(location = 0) out float c; layout(binding = 0) uniform U { uint n; };"
                  "void main() { gl_Position = p; if ((n | 1u) OPERATOR 0u) c = 1.0; }")
        equal, unequal = 0x500AA, 0x500AB
        said = self.mismatch(shader.replace("OPERATOR", "!="), "--step-limit=0", "--report", "bug", *self.swapping(unequal, equal), name="a.vert")
        self.assertEqual(lines_of_blame(said), ["Wrong: the command"])
        self.assertIn("got:      0x00000000", (self.dir / "bug/output.txt").read_text())
        self.assertIn("no mismatch", self.mismatch(shader.replace("OPERATOR", "=="), *self.swapping(equal, unequal), name="a.vert", status=1))

    def test_repeat_holds_to_the_last_check(self) -> None:
        command = self.swapping(IMUL, ISUB)
        self.script("flaky", f'echo >>{self.dir}/calls; [ $(($(wc -l <{self.dir}/calls) % 3)) = 0 ] || exec cp "$1" "$2"\n'
                             f'exec {self.dir}/compiler "$1" "$2"')
        for name, shader in ("a.frag", COLOURS), ("a.amber", SCRIPT):
            self.write(name, shader)
            said = self.run_program("mismatch", name, "-o", f"{name}.amber", "--repeat=3", "--step-limit=2", "--shrink-args",
                                    "--report", f"{name}.bug", "--", "./flaky", *command[2:]).stderr
            self.assertEqual("One pixel is enough" in said, name == "a.frag")
            self.assertNotIn("warning", said)
            self.run_program("run", f"{name}.amber", "--device", "reference", status=2)

    def test_a_command_may_name_the_input(self) -> None:
        said = self.mismatch(PRODUCT, "--step-limit=0", *[word.replace("@@", "./a.comp") for word in self.swapping(IMUL, ISUB)])
        self.assertIn("takes the place of", said)

    def test_a_device_that_was_asked_for_must_be_there(self) -> None:
        self.assertRegex(self.mismatch(PRODUCT, "--device", "0", *self.swapping(IMUL, ISUB), status=1), "no (driver|Vulkan)")

    def test_a_command_that_adds_undefined_behaviour_is_wrong(self) -> None:
        said = self.mismatch(HEADER + "void main() { data[0] = data[1] * (data[2] & 0u); }", "--step-limit=0",
                             *self.swapping(IMUL, UDIV))
        self.assertIn("the command's output has undefined behaviour", said)

    def test_the_inputs_undefined_behaviour_is_status_2(self) -> None:
        self.assertRegex(self.mismatch(OUT_OF_BOUNDS, *self.swapping(IMUL, ISUB), status=2), r"out of bounds.*a\.comp:3.*invocation \(0")
        self.assertFalse((self.dir / "out.spv").exists())

    def test_no_mismatch_is_said_only_after_a_comparison(self) -> None:
        self.assertIn("no mismatch", self.mismatch(HEADER + "void main() { data[0] = data[1] * 1u; }",
                                                   *self.swapping(IMUL, UDIV), status=1))
        clock = HEADER.replace("\n", "\n#extension GL_ARB_shader_clock : require\n", 1)
        for shader, command, status in [(PRODUCT, ["--", "false", "@@", "@out"], 1),
                                        (clock + "void main() { data[0] = clock2x32ARB().x * data[1]; }",
                                         self.swapping(IMUL, ISUB), 3)]:
            said = self.mismatch(shader, *command, status=status)
            self.assertIn("nothing could be compared", said)
            self.assertNotIn("no mismatch", said)

    def test_a_tolerance_applies_on_top_of_the_ranges(self) -> None:
        shader = HEADER + "void main() { reals[0] = (clamp(reals[1], 0.0, 0.0) + 2.0) * 2.00001; }"
        self.assertIn("Mismatch", self.mismatch(shader, "--step-limit=0", *self.swapping(FMUL, FADD)))
        self.assertIn("no mismatch: the results differ only as far as",
                      self.mismatch(shader, "--tolerance=1e-4", *self.swapping(FMUL, FADD), status=1))

    def test_a_fragment_shader_needs_one_pixel_and_gives_pictures(self) -> None:
        said = self.mismatch(COLOURS, "--step-limit=4", "--size=8x4", "--image", "p.png", *self.swapping(IMUL, ISUB), name="a.frag")
        self.assertIn("One pixel is enough", said)
        pictures = [(self.dir / name).read_bytes() for name in ("p.first.png", "p.second.png", "p.png")]
        self.assertEqual(len(set(pictures)), 3)
        self.assertEqual({struct.unpack(">2I", picture[16:24]) for picture in pictures}, {(8, 4)})

    def test_defined_keeps_non_uniform_and_knows_derivatives(self) -> None:
        self.run_program(FAULTS / "nonuniform.comp", "-o", "out.spvasm", "--target-env", "vulkan1.2", "--defined",
                         "--finders", "remove-decoration", "--", "true")
        self.assertRegex((self.dir / "out.spvasm").read_text(), r"OpDecorate %\w+ NonUniform")
        said = self.run_program(FAULTS / "derivative.frag", "-o", "out.spv", "--defined", "--step-limit=0", "--", "true")
        self.assertIn("a derivative in divergent control flow at", said.stderr)


@unittest.skipUnless(LAVAPIPE, "needs lavapipe")
class OnLavapipe(Mismatches, DeviceTest):
    def test_the_result_is_confirmed(self) -> None:
        self.assertIn("Confirmed on llvmpipe", self.mismatch(PRODUCT, "--step-limit=5", *self.swapping(IMUL, ISUB)))

    def test_a_race_is_status_2_unless_it_is_allowed(self) -> None:
        command = ["--step-limit=0", *self.swapping(0x50080, IMUL)]
        self.assertIn("a data race", self.mismatch(FAULTS / "imagebarrier.comp", *command, status=2))
        said = self.mismatch(FAULTS / "imagebarrier.comp", "--allow-undefined", *command)
        self.assertIn("cannot tell", *lines_of_blame(said))
        self.assertIn("a data race at", said)
        ordered = (FAULTS / "imagebarrier.comp").read_text().replace("memoryBarrierBuffer", "memoryBarrierImage")
        self.assertIn("finds no undefined behaviour", self.mismatch(ordered, *command))

    def test_agreement_does_not_hide_a_race(self) -> None:
        said = self.mismatch(FAULTS / "imagebarrier.comp", *self.swapping(0x6E69616D, 0x6E696170), status=1)  # "main".
        self.assertRegex(said, "no mismatch: .* proves little, since the shader has .*a data race")

    def test_rounding_is_no_mismatch(self) -> None:
        for sides in ["--against", "reference"], ["--device", "reference", "--against", "0"]:
            self.assertIn("no mismatch", self.mismatch(FAULTS / "blur.comp", *sides, status=1))

    def test_a_driver_may_start_a_subgroup_with_each_row(self) -> None:
        shader = """#version 450
            #extension GL_KHR_shader_subgroup_basic : require
            layout(local_size_x = 3, local_size_y = 2) in;
            layout(binding = 0) buffer Data { uint data[6]; };
            void main() { data[gl_LocalInvocationIndex] = gl_SubgroupInvocationID; }"""
        said = self.mismatch(shader, "--target-env", "vulkan1.1", "--against", "reference", status=1)
        self.assertIn("Vulkan decides none of the results", said)

    def test_a_driver_that_cuts_loops_short_is_named(self) -> None:
        shader = FAULTS / "long-loop.comp"
        if len({self.run_program("run", shader, "--device", device).stdout for device in ("0", "reference")}) == 1:
            self.skipTest("this lavapipe runs long loops to their end")
        [line] = lines_of_blame(self.mismatch(shader, "--step-limit=2", "--against", "reference"))
        self.assertRegex(line, "^Wrong: llvmpipe")
        self.assertNotIn("reference", line)
        if NEW_LAVAPIPE and os.path.exists(NEW_LAVAPIPE):
            self.env |= {"VK_ICD_FILENAMES": NEW_LAVAPIPE, "VK_DRIVER_FILES": NEW_LAVAPIPE}
            against = [f"--against={name}={LAVAPIPE}" for name in ("VK_ICD_FILENAMES", "VK_DRIVER_FILES")]
            self.assertEqual(lines_of_blame(self.mismatch(shader, "--step-limit=2", *against)), [line])
