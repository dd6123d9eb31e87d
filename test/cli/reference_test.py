"""`run --device reference`."""
import unittest

from harness import LAVAPIPE, CliTest, DeviceTest

HEAD = "#version 450\nlayout(local_size_x = 4) in;\nlayout(binding = 0) buffer Data { uint u[4]; float f; };\n"


class ReferenceTest(CliTest):
    def setUp(self):
        super().setUp()
        self.env |= {"VK_ICD_FILENAMES": "/nowhere", "VK_DRIVER_FILES": "/nowhere"}

    def run_body(self, body: str, *flags: str, status: int = 0, head: str = HEAD):
        self.write("a.comp", head + "void main() {\n  uint i = gl_LocalInvocationIndex;\n" + body + "\n}\n")
        return self.run_program("run", "a.comp", "--device", "reference", *flags, status=status)

    def test_undefined_behaviour_is_named_with_its_place(self):
        result = self.run_body("u[i] = 7u / (i - 2u);", status=2)
        self.assertRegex(result.stderr, r"division by zero: %\d+ = OpUDiv .*\(a.comp:6\), in invocation \(2, 0, 0\)")
        self.assertEqual(result.stdout, "")

    def test_a_dump_shows_ranges(self):
        self.assertRegex(self.run_body("if (i == 1u) f = float(i) / 3.0;", "--dump").stdout,
                         r"\(0.33333334\) was .*; may be any from 0.333333\d* to 0.333333")

    def test_an_endless_loop_ends_at_the_timeout(self):
        self.assertIn("did not finish", self.run_body("while (i < 9u) u[i] += 1u;", "--timeout", "0.1", status=4).stderr)

    def test_the_subgroup_size_is_a_flag(self):
        head = HEAD.replace("\n", "\n#extension GL_KHR_shader_subgroup_basic : require\n", 1)
        self.assertIn("(32) was", self.run_body("u[i] = gl_SubgroupSize;", "--dump", "--subgroup-size", "32", head=head).stdout)
        self.assert_refused("run", "a.comp", "--device", "reference", "--subgroup-size", "3", saying="power of two")
        self.assert_refused("run", "a.comp", "--subgroup-size", "4", saying="needs --device reference")

    def test_it_takes_only_valid_modules_to_execute(self):
        self.write("a.comp", HEAD + "void main() {}")
        for flag in ("--no-validate", "--compile-only"):
            self.assert_refused("run", "a.comp", "--device", "reference", flag, saying="need a Vulkan device")


@unittest.skipUnless(LAVAPIPE, "needs lavapipe")
class AgainstLavapipeTest(DeviceTest):
    def test_exact_results_have_the_digest_of_a_device(self):
        vertex = "#version 450\nlayout(location = 0) in vec4 a;\nlayout(location = 1) in ivec2 n;\n" \
                 "layout(location = 2) out int m;\nvoid main() { gl_Position = a * 2.0; m = n.y + gl_VertexIndex; }"
        for shader in (self.generated(4, 1, "--with", "vectors,shared,atomics"), self.write("a.vert", vertex)):
            digests = [self.run_program("run", shader, "--seed", "5", "--device", device).stdout for device in ("0", "reference")]
            self.assertEqual(*digests)
