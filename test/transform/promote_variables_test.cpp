#include "transform/ssa/promote_variables.h"

#include <gtest/gtest.h>

#include <random>

#include "ir/queries.h"
#include "testing/named_module.h"
#include "testing/shaders.h"

namespace spvshrink::transform {
namespace {

using ir::Op;
using testing::count_opcode;

std::vector<ir::Index> promotable_variables(const ir::Context& context) {
  std::vector<ir::Index> variables;
  for (const ir::Index index : context.instructions())
    if (can_promote(context, index)) variables.push_back(index);
  return variables;
}

ir::Module with_all_promoted(ir::Module module, Placeholder missing = Placeholder::Undef) {
  const ir::Context context(std::move(module));
  ir::Editor editor(context);
  promote_variables(editor, promotable_variables(context), missing);
  ir::Module result = editor.finish();
  EXPECT_EQ(testing::validation_error(result), "");
  return result;
}

std::string obstacle_for_variable(const ir::Context& context, const std::string& name) {
  for (const ir::Index index : context.instructions())
    if (context[index].is(Op::OpVariable) && ir::name_of(context, context[index].result) == name)
      return std::string(why_not_promoted(context, index));
  return "no such variable";
}

TEST(PromoteVariables, PlacesPhisOnlyWhereValuesMeet) {
  const ir::Module result = with_all_promoted(testing::compiled(R"(#version 450
    layout(binding = 0) buffer B { uint data[]; };
    void main() {
      uint fixed_value = data[0];
      uvec2 sum = uvec2(0);
      for (uint i = 0; i < 4; ++i) sum.y += fixed_value;
      data[1] = sum.y;
    })"));
  EXPECT_EQ(count_opcode(result, Op::OpVariable), 1);
  EXPECT_EQ(count_opcode(result, Op::OpPhi), 2);
  EXPECT_EQ(count_opcode(result, Op::OpCompositeInsert), 1);
}

TEST(PromoteVariables, SaysWhyItDeclines) {
  const ir::Context context(testing::compiled(R"(#version 450
    layout(binding = 0) buffer B { uint data[]; };
    uint in_main, in_helper, in_both;
    void helper(inout uint x) { x += in_helper++ + in_both; }
    void main() {
      uint indexed[4];
      indexed[data[0]] = in_main = in_both = 1;
      helper(indexed[0]);
    })"));
  EXPECT_EQ(obstacle_for_variable(context, "in_main"), "");
  EXPECT_EQ(obstacle_for_variable(context, "in_helper"), "it keeps its value between calls");
  EXPECT_EQ(obstacle_for_variable(context, "in_both"), "several functions use it");
  EXPECT_EQ(obstacle_for_variable(context, "indexed"), "it is indexed by a value that is not constant");
  EXPECT_EQ(obstacle_for_variable(context, "param"), "its address is passed on");
}

TEST(PromoteVariables, DeclinesWhatIsVolatileOrNotUnderstood) {
  const testing::NamedModule named = testing::named_module(R"(
    OpDecorate %decorated RegisterINTEL
    %entry = OpLabel
    %plain = OpVariable %ptr Function
    %decorated = OpVariable %ptr Function
    %scoped = OpVariable %ptr Function
    %volatile = OpVariable %ptr Function
    OpStore %plain %int1 Aligned 4
    OpStore %scoped %int1 NoAliasINTELMask %int0
    OpStore %volatile %int1 Volatile
    OpReturn
  )");
  const ir::Context context(named.module);
  const auto obstacle = [&](const char* name) { return why_not_promoted(context, context.index_of(named.id(name))); };
  EXPECT_EQ(obstacle("plain"), "");
  EXPECT_EQ(obstacle("decorated"), "one of its decorations is not understood");
  EXPECT_EQ(obstacle("scoped"), "one of its uses is not understood");
  EXPECT_EQ(obstacle("volatile"), "it is volatile");
}

TEST(PromoteVariables, ReadsOfNothingGiveThePlaceholder) {
  const char* glsl = R"(#version 450
    layout(binding = 0) buffer B { uint data[]; };
    void main() { uint x; if (data[0] > 1) x = data[2]; data[1] = x; })";
  EXPECT_EQ(count_opcode(with_all_promoted(testing::compiled(glsl)), Op::OpUndef), 1);
  EXPECT_EQ(count_opcode(with_all_promoted(testing::compiled(glsl), Placeholder::Zero), Op::OpUndef), 0);
}

TEST(PromoteVariables, ForwardsSamplersButNeverMergesThem) {
  const ir::Module result = with_all_promoted(testing::assembled(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    %void = OpTypeVoid
    %fn = OpTypeFunction %void
    %bool = OpTypeBool
    %unknown = OpSpecConstantTrue %bool
    %sampler = OpTypeSampler
    %uniform = OpTypePointer UniformConstant %sampler
    %local = OpTypePointer Function %sampler
    %a = OpVariable %uniform UniformConstant
    %b = OpVariable %uniform UniformConstant
    %main = OpFunction %void None %fn
    %entry = OpLabel
    %once = OpVariable %local Function
    %twice = OpVariable %local Function
    %first = OpLoad %sampler %a
    OpStore %once %first
    OpStore %twice %first
    OpSelectionMerge %merge None
    OpBranchConditional %unknown %then %merge
    %then = OpLabel
    %second = OpLoad %sampler %b
    OpStore %twice %second
    OpBranch %merge
    %merge = OpLabel
    %x = OpLoad %sampler %once
    %y = OpLoad %sampler %twice
    %use = OpCopyObject %sampler %x
    OpReturn
    OpFunctionEnd)"));
  EXPECT_EQ(count_opcode(result, Op::OpVariable), 3);
  EXPECT_EQ(count_opcode(result, Op::OpPhi), 0);
}

TEST(PromoteVariables, AnySubsetOfTheCorpusStaysValid) {
  std::mt19937 random(1);
  for (const testing::CorpusShader& shader : testing::corpus()) {
    const ir::Context context(*ir::parse(shader.words));
    std::vector<ir::Index> variables = promotable_variables(context);
    std::erase_if(variables, [&](ir::Index) { return random() % 3 == 0; });
    if (variables.empty()) continue;
    ir::Editor editor(context);
    promote_variables(editor, variables);
    const ir::Module result = editor.finish();
    EXPECT_EQ(testing::validation_error(result), "") << shader.name;
    EXPECT_EQ(count_opcode(result, Op::OpVariable) + variables.size(), count_opcode(context.module(), Op::OpVariable));
  }
}

}  // namespace
}  // namespace spvshrink::transform
