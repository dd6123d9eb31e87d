#include "ir/editor.h"

#include <gtest/gtest.h>

#include "testing/named_module.h"
#include "testing/shaders.h"

namespace spvshrink::testing {
namespace {

constexpr const char* kTwoSums = R"(OpName %a "a"
OpDecorate %a RelaxedPrecision
%entry = OpLabel
%a = OpIAdd %int %int1 %int1
%b = OpIAdd %int %a %int2
OpStore %out %b
OpReturn
)";

TEST(Editor, ReplacementsChainAndLeaveDescriptionsBehind) {
  const NamedModule input = named_module(kTwoSums);
  const ir::Context context(input.module);
  ir::Editor editor(context);
  editor.replace_uses(input.id("b"), input.id("a"));
  editor.replace_uses(input.id("a"), input.id("int0"));
  editor.remove(context.index_of(input.id("a")));
  editor.remove(context.index_of(input.id("b")));
  EXPECT_EQ(input.changes_in(editor.finish()), R"(- OpName %a "a"
- OpDecorate %a RelaxedPrecision
- %a = OpIAdd %int %int1 %int1
- %b = OpIAdd %int %a %int2
- OpStore %out %b
+ OpStore %out %int0
)");
}

TEST(Editor, DeclaresOnlyWhatIsMissingAndInTheRightSections) {
  const NamedModule input = named_module("%entry = OpLabel\nOpReturn\n");
  const ir::Context context(input.module);
  ir::Editor editor(context);
  EXPECT_EQ(editor.constant(editor.int_type(32, true), 2), input.id("int2"));
  const ir::Id narrow = editor.constant(editor.int_type(16, true), 0xFFFF);
  EXPECT_EQ(editor.constant(editor.int_type(16, true), ~uint64_t{0}), narrow);
  editor.add_global(ir::statement(ir::Op::OpDecorate, {input.id("out"), ir::literal(spv::Decoration::Volatile)}));
  editor.add_global(ir::statement(ir::Op::OpCapability, {ir::literal(spv::Capability::Int16)}));
  const ir::Module edited = editor.finish();
  EXPECT_EQ(validation_error(edited), "");
  EXPECT_EQ(input.changes_in(edited), R"(+ OpCapability Int16
+ OpDecorate %out Volatile
+ %new1 = OpTypeInt 16 1
+ %new2 = OpConstant %new1 -1
)");
}

TEST(Editor, AMovedInstructionKeepsItsSerialAndItsChanges) {
  const NamedModule input = named_module(kTwoSums);
  const ir::Context context(input.module);
  ir::Editor editor(context);
  const ir::Index b = context.index_of(input.id("b"));
  editor.move_before(context.index_of(input.id("a")), b);
  editor.modify(b).operands[0] = input.id("int0");
  const ir::Context edited(editor.finish());
  EXPECT_LT(edited.index_of(input.id("b")), edited.index_of(input.id("a")));
  EXPECT_EQ(edited.definition(input.id("b")).serial, context[b].serial);
  EXPECT_EQ(validation_error(edited.module()), "");
}

TEST(Editor, ARemovedVariableLeavesTheInterface) {
  const NamedModule input = named_module("%entry = OpLabel\nOpReturn\n", ir::spirv_version(1, 4));
  const ir::Context context(input.module);
  ir::Editor editor(context);
  editor.remove(context.index_of(input.id("out")));
  EXPECT_EQ(input.changes_in(editor.finish()), R"(- OpEntryPoint GLCompute %main "main" %out
+ OpEntryPoint GLCompute %main "main"
- %out = OpVariable %private Private
)");
}

TEST(Editor, FreshIdsAreUnusedEvenWhenTheLargestIdIsTaken) {
  const ir::Id largest{UINT32_MAX};
  ir::Module module;
  module.instructions = {ir::make_label(ir::Id{1}), ir::make_branch(ir::Id{2}), ir::make_branch(largest)};
  const ir::Context context(module);
  ir::Editor editor(context);
  EXPECT_EQ(editor.fresh_id(), ir::Id{3});
  EXPECT_EQ(editor.bool_type(), ir::Id{4});
  EXPECT_EQ(editor.finish().bound, 5U);
}

}  // namespace
}  // namespace spvshrink::testing
