"""Where a result's instructions came from."""
import json

from harness import HAS_IMUL, SHADER, CliTest, needs

GLSL = """#version 450
layout(binding = 0) buffer Data { uint a, b, c; };
uint other(uint x) { return x * b; }
#include "mix.h"
void main() {
  b = other(a) + 1u;
  if (a > 2u) c = mix_up(a) + mix_up(b);
  a = b * c;
}
"""
INCLUDED = """uint mix_up(uint x) {
  uint y = x + 3u;
  return (y / 5u) * y;
}
"""
HLSL = """RWStructuredBuffer<uint> data;
uint scale(uint x) {
  return (x / 5) * x;
}
[numthreads(1, 1, 1)] void main() {
  data[0] = data[1] * data[2];
  data[3] = scale(data[0]);
}
"""
# An OpUDiv whose result an OpIMul takes, so that the other multiplications cannot stand in.
NEEDS_BOTH = r"""od -An -v -tx4 -w4 "$1" | awk '{ w[NR] = $1 } END {
  for (i = 6; i <= NR; i++) if (w[i] == "00050086") made[w[i + 2]] = 1
  for (i = 6; i <= NR; i++) if (w[i] == "00050084" && w[i + 3] in made) exit 0
  exit 1 }'"""


class SourceLinesTest(CliTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("a.comp", GLSL)
        self.write("mix.h", INCLUDED)
        self.script("both.sh", NEEDS_BOTH)

    def lines(self, source: str, *flags: str, test: str = "./both.sh", **options) -> list[dict]:
        self.said = self.run_program(source, "-o", "out.spv", "--stats-json", "stats.json", *flags, "--", test, **options).stderr
        self.stats = json.loads((self.dir / "stats.json").read_text())
        return self.stats["source_lines"]

    def assert_points_at(self, line: dict, file: str, number: int, text: str) -> None:
        self.assertEqual((line["file"].removeprefix("./"), line["line"], line["text"]), (file, number, text))
        self.assertEqual([each["operation"] for each in line["instructions"]][:2], ["OpUDiv", "OpIMul"])

    def test_glsl_gives_its_line_and_the_result_of_the_plain_binary(self) -> None:
        (line,) = self.lines("a.comp")
        self.assert_points_at(line, "mix.h", 3, "return (y / 5u) * y;")
        self.assertRegex(self.said, r"mix\.h:3: return \(y / 5u\) \* y;  \[OpUDiv, OpIMul\]\n")
        result, calls = (self.dir / "out.spv").read_bytes(), self.stats["calls"]

        (line,) = self.lines(self.binary(self.dir / "a.comp").name)
        self.assertEqual(((self.dir / "out.spv").read_bytes(), self.stats["calls"]), (result, calls))
        self.assertEqual((line["function"], "line" in line), ("mix_up", False))
        self.assertRegex(self.said, r"in mix_up: %\d+ OpUDiv, %\d+ OpIMul\n")

    def test_through_inlining_and_stock_passes(self) -> None:
        for finders in ("inline-call,remove-function,canonical-order,renumber-ids", "stock-pass"):
            lines = self.lines("a.comp", "--finders", finders + ",remove-instruction")
            self.assertNotIn("OpFunctionCall", str(lines))
            self.assert_points_at(lines[0], "mix.h", 3, "return (y / 5u) * y;")

    def test_hlsl_from_stdin(self) -> None:
        self.assert_points_at(self.lines("-", "--stage", "comp", input=HLSL)[0], "stdin", 3, "return (x / 5) * x;")

    @needs("glslangValidator")
    def test_modules_with_either_kind_of_lines(self) -> None:
        self.write("one.comp", GLSL.replace('#include "mix.h"\n', INCLUDED))
        for flag in ("-g", "-gVS"):
            self.assertEqual(self.shell(f"glslangValidator -V {flag} one.comp -o {flag[1:]}.spv").returncode, 0)
        (self.dir / "one.comp").unlink()
        for module in ("g.spv", "gVS.spv"):
            self.assert_points_at(self.lines(module)[0], "one.comp", 6, "return (y / 5u) * y;")

    def test_only_a_source_file_is_quoted_from_the_disk(self) -> None:
        self.script("imul.sh", HAS_IMUL)
        for name, text in (("on-disk.comp", "second"), ("secret.txt", "")):
            self.write(name, "first\r\n  second\r\n")
            self.write("in.spvasm", SHADER.replace("OpName", f'%20 = OpString "{name}"\nOpName').replace("%13 =", "OpLine %20 2 0\n%13 ="))
            (line,) = self.lines("in.spvasm", test="./imul.sh")
            self.assertEqual((line["file"], line["line"], line["text"]), (name, 2, text))
            self.assertEqual(line["instructions"], [{"id": "%13", "operation": "OpIMul"}])
