#include <fstream>

#include "ir/text.h"
#include "opt/execution.h"
#include "opt/run_passes.h"
#include "testing/shaders.h"

namespace spvshrink::opt {
namespace {

// Every invocation takes its own way through `f`. Merging blocks first puts calls into loop headers.
void expect_inlined_alike(const std::string& functions, const std::string& statement = "data[n] = f(n);") {
  const ir::Module module = testing::compiled(
      "#version 450\nlayout(local_size_x = 64) in;\nlayout(binding = 0) buffer Data { uint data[]; };\n" + functions +
      "\nvoid main() { uint n = gl_LocalInvocationID.x;" + statement + "}");
  const std::string expected = testing::digest_of(module);
  for (const ir::Module& form : {module, testing::optimized(module, {"--ssa", "--merge-blocks"})}) {
    const ir::Module result = testing::optimized(form, {"--inline"});
    EXPECT_EQ(testing::count_opcode(result, ir::Op::OpFunction), 1) << functions;
    EXPECT_EQ(testing::digest_of(result), expected) << functions;
  }
}

TEST(InlinePass, EarlyReturnsSkipTheRest) {
  SKIP_WITHOUT_DEVICE();
  expect_inlined_alike("uint f(uint a) { if (a > 9) return 1; data[a + 64] = 5; return 2; }");
  expect_inlined_alike("uint f(uint a) { if (a > 9) { if (a > 20) return 1; ++a; } if (a == 3) return 7; return a; }");
  expect_inlined_alike("uint f(uint a) { switch (a & 3) { case 1: return 3; case 2: ++a; } return a; }");
  expect_inlined_alike("uint f(uint a) { for (;;) if ((a += 7) > 40) return a; }");
}

TEST(InlinePass, ValuesStillLeaveLoopsThatAlsoReturn) {
  SKIP_WITHOUT_DEVICE();
  expect_inlined_alike(R"(uint f(uint a) {
    uint v, w;
    do {
      do { if (a % 11 == 0) return a; v = a * 3; } while (++a % 4 != 0);
      w = v + 1;
    } while (a < 30);
    return v * w;
  })");
}

TEST(InlinePass, CallsInEveryPartOfALoop) {
  SKIP_WITHOUT_DEVICE();
  const std::string callee = "uint f(uint a) { if (a > 9) return 3; return 1; }\n";
  const std::string loops =
      "for (uint i = 0; i < 20 + f(i); i += f(n)) data[n] += f(i); do data[n] += n; while (f(data[n] & 15) == 1 && n "
      "== 1);";
  expect_inlined_alike(callee, loops);
  expect_inlined_alike(callee + "void g(uint n) {" + loops + "}", "g(n); g(n);");
}

TEST(InlinePass, KernelsNeedNoWrapperAndDontInlineHolds) {
  const ir::Module result = testing::optimized(testing::assembled(R"(
    OpCapability Addresses
    OpCapability Kernel
    OpMemoryModel Physical32 OpenCL
    OpEntryPoint Kernel %main "main"
    %void = OpTypeVoid
    %bool = OpTypeBool
    %c = OpSpecConstantTrue %bool
    %no = OpConstantFalse %bool
    %main_type = OpTypeFunction %void
    %test_type = OpTypeFunction %bool
    %opaque = OpFunction %bool DontInline %test_type
    %only = OpLabel
    OpReturnValue %c
    OpFunctionEnd
    %f = OpFunction %bool None %test_type
    %start = OpLabel
    OpBranch %loop
    %loop = OpLabel
    %done = OpFunctionCall %bool %opaque
    OpBranchConditional %done %early %latch
    %early = OpLabel
    OpReturnValue %done
    %latch = OpLabel
    OpBranchConditional %c %loop %late
    %late = OpLabel
    OpReturnValue %no
    OpFunctionEnd
    %main = OpFunction %void None %main_type
    %entry = OpLabel
    %result = OpFunctionCall %bool %f
    OpReturn
    OpFunctionEnd)"),
                                               {"--inline"});
  EXPECT_EQ(testing::count_opcode(result, ir::Op::OpFunction), 2);
  EXPECT_EQ(testing::count_opcode(result, ir::Op::OpPhi), 1);
  EXPECT_EQ(testing::count_opcode(result, ir::Op::OpSelectionMerge), 0);
}

TEST(InlinePass, NoDebugDeclareNamesAnAccessChain) {
  std::ifstream file(testing::source_dir() + "/test/opt/inline-debugdeclare.spvasm");
  const std::string source(std::istreambuf_iterator<char>(file), {});
  const ir::Module result = testing::optimized(testing::assembled(source), {"--inline"});
  EXPECT_EQ(testing::count_opcode(result, ir::Op::OpFunction), 1);
  EXPECT_EQ(ir::disassemble(ir::serialize(result))->find("DebugDeclare"), std::string::npos);
}

TEST(InlinePass, DebugInformationFollowsTheCode) {
  const ir::Module result = testing::optimized(testing::assembled(R"(
    OpCapability Shader
    %set = OpExtInstImport "OpenCL.DebugInfo.100"
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    %name = OpString "a"
    %void = OpTypeVoid
    %fn = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %bits = OpConstant %uint 32
    %local = OpTypePointer Function %uint
    %source = OpExtInst %void %set DebugSource %name
    %unit = OpExtInst %void %set DebugCompilationUnit 1 4 %source GLSL
    %fn_info = OpExtInst %void %set DebugTypeFunction FlagIsPublic %void
    %uint_info = OpExtInst %void %set DebugTypeBasic %name %bits Unsigned
    %f_info = OpExtInst %void %set DebugFunction %name %fn_info %source 1 1 %unit %name FlagIsPublic 1 %f
    %main_info = OpExtInst %void %set DebugFunction %name %fn_info %source 5 1 %unit %name FlagIsPublic 5 %main
    %x_info = OpExtInst %void %set DebugLocalVariable %name %uint_info %source 2 1 %f_info FlagIsLocal
    %plain = OpExtInst %void %set DebugExpression
    %f = OpFunction %void None %fn
    %start = OpLabel
    %x = OpVariable %local Function
    %in_f = OpExtInst %void %set DebugScope %f_info
    %declare = OpExtInst %void %set DebugDeclare %x_info %x %plain
    OpStore %x %bits
    OpReturn
    OpFunctionEnd
    %main = OpFunction %void None %fn
    %entry = OpLabel
    %in_main = OpExtInst %void %set DebugScope %main_info
    OpLine %name 6 1
    %call = OpFunctionCall %void %f
    OpReturn
    OpFunctionEnd)"),
                                               {"--inline", "--ssa"});
  const std::string text = *ir::disassemble(ir::serialize(result));
  for (const char* expected : {"DebugInlinedAt 6", "DebugInfoNone", "DebugValue"})
    EXPECT_NE(text.find(expected), std::string::npos) << text;
  EXPECT_EQ(text.find("DebugDeclare"), std::string::npos) << text;
}

}  // namespace
}  // namespace spvshrink::opt
