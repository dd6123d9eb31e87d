"""`spirv-shrink opt` and `deps --loops`, as a user runs them."""
import json

from harness import SHADER, CliTest, opcodes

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
