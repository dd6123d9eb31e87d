"""`run` on stages other than compute."""
import re
import struct
import unittest
import zlib

from harness import LAVAPIPE, NEW_LAVAPIPE, SHADER, CliTest, DeviceTest

STRIPES = """#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec3 colour;
void main() {
  if (gl_FragCoord.x < 1.0) discard;
  colour = vec3(gl_FragCoord.y < 1.0 ? 2.0 : 0.2, -1.0, uv.x > 0.0 && uv.y < 1.0);
}"""
LEFT_HALF = """#version 450
layout(location = 0) in vec2 corner;
layout(binding = 3) uniform U { float right; };
layout(location = 0) out vec2 uv;
void main() { gl_Position = vec4(min(corner.x, right), corner.y, 0, 1); uv = vec2(0.5); }"""

MESH = "#version 460\n#extension GL_EXT_mesh_shader : require\n"
RAYS = "#version 460\n#extension GL_EXT_ray_tracing : require\n"
PAYLOAD = "struct P { uint ids[4]; bool flip; }; taskPayloadSharedEXT P p;\n"
NEWER_STAGES = {
    "a.task": MESH + PAYLOAD + "void main() { p.ids[0] = 1u; p.flip = true; EmitMeshTasksEXT(2, 1, 1); }",
    "a.mesh": MESH + PAYLOAD + """layout(triangles, max_vertices = 3, max_primitives = 1) out;
        layout(location = 0) out vec2 uv[]; layout(location = 1) perprimitiveEXT out vec3 tint[];
        void main() { SetMeshOutputsEXT(3, 1); uv[0] = vec2(p.ids[1]); tint[0] = vec3(p.flip);
                      gl_MeshVerticesEXT[0].gl_Position = vec4(1); gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0); }""",
    "a.frag": MESH + """layout(location = 0) in vec2 uv; layout(location = 1) perprimitiveEXT in vec3 tint;
        layout(location = 0) out vec4 colour; void main() { colour = vec4(tint, uv.x + gl_PrimitiveID); }""",
    "a.rgen": RAYS + """layout(binding = 0) uniform accelerationStructureEXT scene;
        layout(location = 0) rayPayloadEXT vec4 v;
        void main() { traceRayEXT(scene, 0, 255, 0, 0, 0, vec3(0), 0.0, vec3(1), 9.0, 0); }""",
    "a.rchit": RAYS + "layout(location = 0) rayPayloadInEXT vec4 v; hitAttributeEXT vec2 b; void main() { v.xy = b; }",
    "a.rahit": RAYS + "void main() { if (gl_HitTEXT > 1.0) ignoreIntersectionEXT; }",
    "a.rmiss": RAYS + "layout(location = 0) rayPayloadInEXT vec4 v; void main() { v = vec4(gl_RayTmaxEXT); }",
    "a.rint": RAYS + "void main() { reportIntersectionEXT(1.0, 0); }",
    "a.rcall": RAYS + "layout(location = 0) callableDataInEXT float f; void main() { f *= 2.0; }",
}


def pixels_of(png: bytes) -> list[list[tuple[int, ...]]]:
    """The rows of an RGBA picture with eight bits a channel."""
    width, height, depth, kind = struct.unpack(">IIBB", png[16:26])
    assert png.startswith(b"\x89PNG") and (depth, kind) == (8, 6)
    data = zlib.decompressobj().decompress(png[png.index(b"IDAT") + 4:])
    rows, above = [], bytes(4 * width + 4)
    for y in range(height):
        method, *line = data[y * (4 * width + 1):(y + 1) * (4 * width + 1)]
        row = bytearray(4)
        for x, byte in enumerate(line):
            left, up, corner = row[x], above[x + 4], above[x]
            nearest = min((left, up, corner), key=lambda each: abs(left + up - corner - each))
            row.append((byte + [0, left, up, (left + up) // 2, nearest][method]) % 256)
        rows.append([tuple(row[at:at + 4]) for at in range(4, len(row), 4)])
        above = row
    return rows


class WithoutDriver(CliTest):
    def test_bad_flags(self) -> None:
        self.write("a.frag", STRIPES)
        for flags, saying in [(["--size", "0"], "--size"), (["--size", "1x2x3"], "--size"),
                              (["--image", "a.frag"], "overwrite an input"), (["--image", "none/a.png"], "none/a.png"),
                              (["--image", "a.png", "--compile-only"], "--compile-only")]:
            self.assertRegex(self.run_program("run", "a.frag", *flags, status=1).stderr, saying)
        self.assertEqual((self.dir / "a.frag").read_text(), STRIPES)


@unittest.skipUnless(LAVAPIPE, "needs lavapipe")
class OnLavapipe(DeviceTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("a.frag", STRIPES)
        self.write("a.vert", LEFT_HALF)

    def test_the_picture(self) -> None:
        self.run_program("run", "a.frag", "--size", "3x2", "--image", "a.png")
        self.assertEqual(pixels_of((self.dir / "a.png").read_bytes()),
                         [[(0, 0, 0, 0), *[(255, 0, 255, 255)] * 2], [(0, 0, 0, 0), *[(51, 0, 255, 255)] * 2]])
        self.assert_refused("run", "a.vert", "--image", "b.png", saying="needs a fragment shader")

    def test_our_own_complaint_is_no_failure_of_the_driver(self) -> None:
        self.write("a.spvasm", SHADER)
        for flags, saying in (["--entry", "other"], "no entry point"), (["--with", "a.frag"], "no partner stages"):
            self.assertIn(saying, self.run_program("crash", "a.spvasm", "-o", "o.spv", "--vulkan", *flags, status=3).stderr)

    def test_a_subpass_input_may_share_its_binding(self) -> None:
        self.write("a.frag", """#version 450
            layout(binding = 0, input_attachment_index = 0) uniform subpassInput earlier;
            layout(binding = 0) uniform sampler2D picture;
            layout(location = 0) out vec4 colour;
            void main() { colour = subpassLoad(earlier) + texelFetch(picture, ivec2(0), 0); }""")
        self.run_program("run", "a.frag", "--size=2")

    def test_an_integer_in_a_struct_must_be_flat(self) -> None:
        self.write("a.frag", """#version 450
            layout(location = 0) in B { flat int n; }; layout(location = 0) out int colour; void main() { colour = n; }""")
        self.run_program("opt", "a.frag", "-o", "a.spvasm")
        self.run_program("run", "a.spvasm", "--size=2")
        self.write("b.spvasm", re.sub(r".* Flat\n", "", (self.dir / "a.spvasm").read_text()))
        for flag in "--compile-only", "--device=reference", "--size=2":
            self.assertIn("Flat", self.run_program("run", "b.spvasm", flag, status=3).stderr)

    def test_with_gives_the_other_stage(self) -> None:
        self.write("zero", bytes(4))
        flags = ["--size", "4x1", "--buffer", "0:3=zero", "--dump"]
        dump = self.run_program("run", "a.frag", "--with", "a.vert", *flags).stdout
        self.assertEqual([line.split(":")[0].strip() for line in dump.splitlines()],
                         ["output 0, 64 bytes", "16", "20", "24"])
        self.assertEqual(self.run_program("run", "a.vert", "--with", "a.frag", *flags).stdout, dump)

    def test_a_vertex_shaders_digest_follows_the_seed(self) -> None:
        digests = [self.run_program("run", "a.vert", "--seed", seed).stdout for seed in "001"]
        self.assertEqual(digests[0], digests[1])
        self.assertNotEqual(digests[0], digests[2])


@unittest.skipUnless(NEW_LAVAPIPE, "needs a lavapipe with mesh shaders and ray tracing")
class OnNewLavapipe(DeviceTest):
    driver = NEW_LAVAPIPE

    def test_every_stage_compiles(self) -> None:
        for name, text in NEWER_STAGES.items():
            self.write(name, text)
        together = [["a.mesh", "--with", "a.task", "--with", "a.frag"], ["a.rmiss", "--with", "a.rgen"]]
        for arguments in [[name] for name in NEWER_STAGES] + together:
            with self.subTest(arguments):
                self.assertIn("compiled on", self.run_program("run", "--compile-only", *arguments).stdout)
        self.assert_refused("run", "--compile-only", "a.mesh", "--with", "a.rgen", saying="no stage that the pipeline")
        self.assertIn("--compile-only", self.run_program("run", "a.mesh", status=3).stderr)
