#include "transform/inline/inline_calls.h"

#include <gtest/gtest.h>

#include <random>

#include "testing/shaders.h"
#include "transform/ssa/promote_variables.h"

namespace spvshrink::transform {
namespace {

using ir::Op;
using testing::count_opcode;

ir::Module with_all_inlined(ir::Module module) {
  EXPECT_EQ(testing::validation_error(module), "");
  const ir::Context context(std::move(module));
  ir::Editor editor(context);
  inline_calls(editor, all_calls(context));
  ir::Module result = editor.finish();
  EXPECT_EQ(testing::validation_error(result), "");
  return result;
}

ir::Module inlined_callee(const std::string& body) {
  return with_all_inlined(
      testing::compiled("#version 450\nlayout(binding = 0) buffer B { uint data[]; };\n"
                        "uint f(uint a) {" +
                        body + "}\nvoid main() { data[0] = f(data[1]); }"));
}

ir::Module inlining_fragment(const std::string& functions) {
  return testing::assembled(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint Fragment %main "main"
    OpExecutionMode %main OriginUpperLeft
    %file = OpString "a.frag"
    %void = OpTypeVoid
    %fn = OpTypeFunction %void
    %bool = OpTypeBool
    %c = OpSpecConstantTrue %bool
    %float = OpTypeFloat 32
    %one = OpConstant %float 1
    %vec4 = OpTypeVector %float 4
    %local = OpTypePointer Function %float
    %image = OpTypeImage %float 2D 0 0 0 1 Unknown
    %sampler = OpTypeSampler
    %sampled = OpTypeSampledImage %image
    %image_pointer = OpTypePointer UniformConstant %image
    %sampler_pointer = OpTypePointer UniformConstant %sampler
    %texture = OpVariable %image_pointer UniformConstant
    %filter = OpVariable %sampler_pointer UniformConstant
    %where = OpConstantNull %vec4)" +
                            functions);
}

constexpr const char* kBranchingCallee = R"(
    %f = OpFunction %void None %fn
    %f0 = OpLabel
    %v = OpVariable %local Function %one
    OpLine %file 7 0
    OpSelectionMerge %f2 None
    OpBranchConditional %c %f1 %f2
    %f1 = OpLabel
    OpBranch %f2
    %f2 = OpLabel
    OpReturn
    OpFunctionEnd)";

constexpr const char* kOneBlockLoopCaller = R"(
    %main = OpFunction %void None %fn
    %entry = OpLabel
    OpBranch %loop
    %loop = OpLabel
    %x = OpPhi %float %one %entry %x %loop
    %call = OpFunctionCall %void %f
    OpLoopMerge %end %loop None
    OpBranchConditional %c %loop %end
    %end = OpLabel
    OpReturn
    OpFunctionEnd)";

// Function N calls function N + 1 `calls` times, inside a selection if `nested`.
ir::Module chain_of_calls(int length, int calls, bool nested) {
  std::string text;
  for (int number = 0; number < length; ++number) {
    const std::string n = std::to_string(number);
    text += (number == 0 ? "\n%main" : "%f" + n) + " = OpFunction %void None %fn\n%a" + n + " = OpLabel\n";
    if (nested)
      text +=
          "OpSelectionMerge %m" + n + " None\nOpBranchConditional %c %t" + n + " %m" + n + "\n%t" + n + " = OpLabel\n";
    for (int call = 0; call < calls && number + 1 < length; ++call)
      text += "%r" + n + "_" + std::to_string(call) + " = OpFunctionCall %void %f" + std::to_string(number + 1) + "\n";
    if (nested) text += "OpBranch %m" + n + "\n%m" + n + " = OpLabel\n";
    text += "OpReturn\nOpFunctionEnd\n";
  }
  return inlining_fragment(text);
}

TEST(InlineCalls, AddsNoConstructThatTheCalleeDoesNotNeed) {
  EXPECT_EQ(count_opcode(inlined_callee("return a + 1;"), Op::OpLabel), 1);
  for (const char* body : {"if (a > 1) return 1; return 2;", "if (a > 1) return 1; else return 2;"}) {
    const ir::Module result = inlined_callee(body);
    EXPECT_EQ(count_opcode(result, Op::OpSelectionMerge), 1) << body;
    EXPECT_EQ(count_opcode(result, Op::OpLabel), 4) << body;
  }
  EXPECT_EQ(count_opcode(inlined_callee("for (;;) if (++a > 9) return a;"), Op::OpSwitch), 0);
}

TEST(InlineCalls, WrapsOtherEarlyReturns) {
  const ir::Module in_switch = inlined_callee("switch (a) { case 1: return 3; case 2: ++a; } return a;");
  EXPECT_EQ(count_opcode(in_switch, Op::OpLoopMerge), 1);
  const ir::Module in_loops = inlined_callee("while (a < 9) while (++a < 5) if (a == data[2]) return 1; return a;");
  EXPECT_EQ(count_opcode(in_loops, Op::OpSwitch), 1);
  EXPECT_EQ(count_opcode(in_loops, Op::OpFunction), 1);
}

TEST(InlineCalls, SplitsALoopHeaderAndRepeatsInitializers) {
  const ir::Module result = with_all_inlined(inlining_fragment(std::string(kOneBlockLoopCaller) + kBranchingCallee));
  EXPECT_EQ(count_opcode(result, Op::OpFunctionCall), 0);
  EXPECT_EQ(count_opcode(result, Op::OpStore), 1);
}

TEST(InlineCalls, KeepsKillOutOfContinueConstructs) {
  const std::string killer = "\n%f = OpFunction %void None %fn\n%f0 = OpLabel\nOpKill\nOpFunctionEnd\n";
  EXPECT_EQ(count_opcode(with_all_inlined(inlining_fragment(kOneBlockLoopCaller + killer)), Op::OpFunctionCall), 1);
  const std::string caller =
      "%main = OpFunction %void None %fn\n%entry = OpLabel\n%call = OpFunctionCall %void %f\nOpReturn\nOpFunctionEnd";
  EXPECT_EQ(count_opcode(with_all_inlined(inlining_fragment(killer + caller)), Op::OpFunctionCall), 0);
}

TEST(InlineCalls, RecomputesSampledImagesAndRestoresTheLine) {
  const ir::Module result = with_all_inlined(inlining_fragment(std::string(kBranchingCallee) + R"(
    %main = OpFunction %void None %fn
    %entry = OpLabel
    OpLine %file 20 0
    %i = OpLoad %image %texture
    %s = OpLoad %sampler %filter
    %both = OpSampledImage %sampled %i %s
    %call = OpFunctionCall %void %f
    %texel = OpImageSampleImplicitLod %vec4 %both %where
    OpReturn
    OpFunctionEnd)"));
  EXPECT_EQ(count_opcode(result, Op::OpSampledImage), 2);
  EXPECT_EQ(count_opcode(result, Op::OpLine), 3);
  EXPECT_EQ(count_opcode(result, Op::OpStore), 0);
}

TEST(InlineCalls, CollapsesALongChain) {
  const ir::Context context(chain_of_calls(5000, 1, false));
  ir::Editor editor(context);
  EXPECT_TRUE(inline_calls(editor, all_calls(context)).empty());
  EXPECT_EQ(ir::Context(editor.finish()).code().size(), 4);
}

TEST(InlineCalls, StopsAtTheLimitsOfNestingAndGrowth) {
  for (const ir::Module& module : {chain_of_calls(1100, 1, true), chain_of_calls(40, 8, false)}) {
    const ir::Context context(module);
    ir::Editor editor(context);
    const size_t left = inline_calls(editor, all_calls(context)).size();
    EXPECT_GT(left, 0);
    EXPECT_LT(left, all_calls(context).size());
  }
}

TEST(InlineCalls, AnySubsetStaysValidWithVariablesOrPhis) {
  std::vector<testing::CorpusShader> shaders = testing::corpus();
  for (unsigned seed = 0; seed < 6; ++seed)
    shaders.push_back({"generated", ir::serialize(testing::generated(seed, 7))});
  std::mt19937 random(1);
  for (const testing::CorpusShader& shader : shaders) {
    const ir::Context plain(*ir::parse(shader.words));
    if (all_calls(plain).empty()) continue;
    SCOPED_TRACE(shader.name);
    std::vector<ir::Index> variables;
    for (const ir::Index index : plain.instructions()) variables.push_back(index);
    ir::Editor promoter(plain);
    promote_variables(promoter, variables);
    const ir::Context promoted(promoter.finish());

    const ir::Context& context = random() % 3 == 0 ? plain : promoted;
    std::vector<ir::Index> calls = all_calls(context);
    std::erase_if(calls, [&](ir::Index) { return random() % 4 == 0; });
    ir::Editor editor(context);
    inline_calls(editor, calls);
    EXPECT_EQ(testing::validation_error(editor.finish()), "");
  }
}

}  // namespace
}  // namespace spvshrink::transform
