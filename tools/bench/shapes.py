"""Modules of extreme shape, as SPIR-V assembly. Each holds one OpBitReverse, for a test to look for."""

HEAD = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %f0 "main"
OpExecutionMode %f0 LocalSize 1 1 1
%void = OpTypeVoid
%fn = OpTypeFunction %void
%bool = OpTypeBool
%int = OpTypeInt 32 0
%ptr = OpTypePointer Private %int
%one = OpConstant %int 1
%state = OpVariable %ptr Private
"""


def step(n: int, planted: bool) -> str:
    operation = f"OpBitReverse %int %x{n}" if planted else f"OpIAdd %int %x{n} %one"
    return f"%x{n} = OpLoad %int %state\n%y{n} = {operation}\nOpStore %state %y{n}\n"


def many_blocks(blocks: int) -> str:
    """One function that is a row of selections."""
    count = blocks // 2
    body = "".join(
        f"%v{n} = OpLoad %int %state\n%c{n} = OpULessThan %bool %v{n} %one\n"
        f"OpSelectionMerge %m{n} None\nOpBranchConditional %c{n} %t{n} %m{n}\n"
        f"%t{n} = OpLabel\n{step(n, n == count * 2 // 3)}OpBranch %m{n}\n%m{n} = OpLabel\n"
        for n in range(count))
    return f"{HEAD}%f0 = OpFunction %void None %fn\n%entry = OpLabel\n{body}OpReturn\nOpFunctionEnd\n"


def call_chain(calls: int) -> str:
    """Functions that each call the next; the last holds the planted instruction."""
    return HEAD + "".join(
        f"%f{n} = OpFunction %void None %fn\n%l{n} = OpLabel\n{step(n, n == calls)}"
        + (f"%r{n} = OpFunctionCall %void %f{n + 1}\n" if n < calls else "") + "OpReturn\nOpFunctionEnd\n"
        for n in range(calls + 1))
