#!/usr/bin/env python3
"""Shrink modules that have very many of one thing, with a test that needs five constants from scattered places.

For each shape it prints the result, the test calls, and the CPU time at a quarter of the size and at the full size.
"""
import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import compare

NEEDED = [7_000_001 + n for n in range(5)]
DEEPEST_NESTING = 1000  # The validator allows 1,023.


class Shader:
    """A compute shader with one buffer, %x loaded from it, and a method for each shape."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.marks = {count * (n + 1) // 6: value for n, value in enumerate(NEEDED)}
        self.constants = {0, 64}
        self.entry_points = self.modes = self.decorations = self.globals = self.locals = self.body = self.functions = ""

    def constant(self, value: int) -> str:
        self.constants.add(value)
        return f"%c{value}"

    def update(self, n: int, pointer: str = "") -> str:
        chain = "" if pointer else f"%p{n} = OpAccessChain %pu %buf %c0 {self.constant(n % 64)}\n"
        pointer = pointer or f"%p{n}"
        return (f"{chain}%l{n} = OpLoad %u {pointer}\n"
                f"%a{n} = OpIAdd %u %l{n} {self.constant(self.marks.get(n, n % 50 + 2))}\nOpStore {pointer} %a{n}\n")

    def function(self, n: int) -> str:
        return f"%f{n} = OpFunction %void None %fn\n%e{n} = OpLabel\n{self.update(n)}OpReturn\nOpFunctionEnd\n"

    def block(self) -> None:
        self.body = "".join(map(self.update, range(self.count)))

    def switch(self) -> None:
        targets = " ".join(f"{n} %s{n}" for n in range(self.count))
        cases = "".join(f"%s{n} = OpLabel\n{self.update(n)}OpBranch %m\n" for n in range(self.count))
        self.body = f"OpSelectionMerge %m None\nOpSwitch %x %m {targets}\n{cases}%m = OpLabel\n"

    def nest(self) -> None:
        self.body = "".join(
            f"{self.update(n)}%t{n} = OpULessThan %b %l{n} %x\nOpSelectionMerge %m{n} None\n"
            f"OpBranchConditional %t{n} %s{n} %m{n}\n%s{n} = OpLabel\n" for n in range(self.count))
        self.body += "".join(f"OpBranch %m{n}\n%m{n} = OpLabel\n" for n in reversed(range(self.count)))

    def variables(self) -> None:
        self.globals = "".join(f"%g{n} = OpVariable %pp Private %c0\n" for n in range(self.count))
        self.body = "".join(self.update(n, f"%g{n}") for n in range(self.count))

    def members(self) -> None:
        self.globals = (f"%S = OpTypeStruct{' %u' * self.count}\n%pS = OpTypePointer StorageBuffer %S\n"
                        "%sv = OpVariable %pS StorageBuffer\n")
        self.decorations = "OpDecorate %S Block\nOpDecorate %sv DescriptorSet 0\nOpDecorate %sv Binding 1\n"
        self.decorations += "".join(f"OpMemberDecorate %S {n} Offset {4 * n}\n" for n in range(self.count))
        self.body = "".join(f"%q{n} = OpAccessChain %pu %sv {self.constant(n)}\n{self.update(n, f'%q{n}')}"
                            for n in range(self.count))

    def array(self) -> None:
        length = self.constant(self.count)
        elements = " ".join(self.constant(self.marks.get(n, n)) for n in range(self.count))
        self.globals = (f"%T = OpTypeArray %u {length}\n%pT = OpTypePointer Private %T\n"
                        f"%K = OpConstantComposite %T {elements}\n%tv = OpVariable %pT Private %K\n")
        self.body = f"%i = OpUMod %u %x {length}\n%q = OpAccessChain %pp %tv %i\n%v = OpLoad %u %q\nOpStore %p %v\n"

    def loops(self) -> None:
        self.locals = "".join(f"%i{n} = OpVariable %pf Function\n" for n in range(self.count))
        self.body = "".join(
            f"OpStore %i{n} %c0\nOpBranch %h{n}\n%h{n} = OpLabel\n%v{n} = OpLoad %u %i{n}\n"
            f"%t{n} = OpULessThan %b %v{n} {self.constant(4)}\nOpLoopMerge %m{n} %k{n} None\n"
            f"OpBranchConditional %t{n} %s{n} %m{n}\n%s{n} = OpLabel\n%q{n} = OpAccessChain %pu %buf %c0 %v{n}\n"
            f"{self.update(n, f'%q{n}')}OpBranch %k{n}\n%k{n} = OpLabel\n%n{n} = OpIAdd %u %v{n} {self.constant(1)}\n"
            f"OpStore %i{n} %n{n}\nOpBranch %h{n}\n%m{n} = OpLabel\n" for n in range(self.count))

    def calls(self) -> None:
        self.body = "".join(f"%r{n} = OpFunctionCall %void %f{n}\n" for n in range(self.count))
        self.functions = "".join(map(self.function, range(self.count)))

    def entries(self) -> None:
        self.entry_points = "".join(f'OpEntryPoint GLCompute %f{n} "e{n}"\n' for n in range(self.count))
        self.modes = "".join(f"OpExecutionMode %f{n} LocalSize 1 1 1\n" for n in range(self.count))
        self.functions = "".join(map(self.function, range(self.count)))

    def text(self) -> str:
        constants = "".join(f"%c{value} = OpConstant %u {value}\n" for value in sorted(self.constants))
        return f"""OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
{self.entry_points}OpExecutionMode %main LocalSize 1 1 1
{self.modes}OpDecorate %A ArrayStride 4
OpDecorate %B Block
OpMemberDecorate %B 0 Offset 0
OpDecorate %buf DescriptorSet 0
OpDecorate %buf Binding 0
{self.decorations}%void = OpTypeVoid
%fn = OpTypeFunction %void
%u = OpTypeInt 32 0
%b = OpTypeBool
{constants}%A = OpTypeArray %u %c64
%B = OpTypeStruct %A
%pB = OpTypePointer StorageBuffer %B
%pu = OpTypePointer StorageBuffer %u
%pp = OpTypePointer Private %u
%pf = OpTypePointer Function %u
%buf = OpVariable %pB StorageBuffer
{self.globals}%main = OpFunction %void None %fn
%e = OpLabel
{self.locals}%p = OpAccessChain %pu %buf %c0 %c0
%x = OpLoad %u %p
{self.body}OpReturn
OpFunctionEnd
{self.functions}"""


SHAPES = {shape.__name__: shape for shape in (Shader.block, Shader.switch, Shader.nest, Shader.variables, Shader.members,
                                              Shader.array, Shader.loops, Shader.calls, Shader.entries)}


def measure(program: str, shape: str, count: int, work: Path) -> str:
    shader = Shader(count)
    SHAPES[shape](shader)
    source, result, figures = work / "in.spv", work / "out.spv", work / "stats.json"
    subprocess.run(["spirv-as", "--target-env", "spv1.3", "-o", source, "-"], input=shader.text(), text=True, check=True,
                   env=compare.DEBIAN)
    test = ["sh", "-c", '! "$@"', "sh", sys.executable, "-S", str(compare.HERE / "needs.py"), "uses", *map(str, NEEDED)]
    subprocess.run([program, source, "-o", result, "--stats-json", figures, "--", *test], check=True,
                   stderr=subprocess.DEVNULL)
    stats = json.loads(figures.read_text())
    return (f"{count:6} {stats['input']['instructions']:12} {result.stat().st_size:6}"
            f" {stats['calls'] + stats['check_calls']:5} {stats['cpu_seconds']:7.2f} {stats['validator_seconds']:11.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program")
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--only", nargs="*", choices=SHAPES, default=list(SHAPES))
    args = parser.parse_args()
    print(f"{'shape':10} {'count':>6} instructions  bytes calls   CPU s validator s")
    with tempfile.TemporaryDirectory() as name:
        for shape in args.only:
            full = min(args.count, DEEPEST_NESTING) if shape == "nest" else args.count
            for count in (full // 4, full):
                print(f"{shape:10} {measure(args.program, shape, count, Path(name))}", flush=True)


if __name__ == "__main__":
    main()
