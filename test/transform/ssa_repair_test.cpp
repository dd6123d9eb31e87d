#include "transform/ssa/ssa_repair.h"

#include <gtest/gtest.h>

#include "testing/named_module.h"
#include "testing/shaders.h"
#include "transform/cfg/repair.h"

namespace spvshrink::testing {
namespace {

// Defines a value in some blocks, each given as {block, value}, and makes %use copy what reaches it.
std::string repaired_use(const std::string& text, const std::vector<std::pair<const char*, const char*>>& definitions) {
  const NamedModule input = named_module(text);
  const ir::Context context(input.module);
  ir::Editor editor(context);
  transform::SsaRepair repair(editor, input.id("int"));
  for (const auto& [block, value] : definitions) repair.define(input.block(context, block), input.id(value));
  const ir::Index use = context.index_of(input.id("use"));
  editor.modify(use).operands[0] = repair.value_at_start(context.block_of(use));
  repair.finish();
  const ir::Module edited = editor.finish();
  EXPECT_EQ(validation_error(edited), "");
  const std::string changes = input.changes_in(edited);
  const std::string old_use = "- %use = OpCopyObject %int %int0\n";
  return std::string(changes).erase(changes.find(old_use), old_use.size());
}

constexpr const char* kSharedCase = R"(%entry = OpLabel
OpSelectionMerge %merge None
OpSwitch %int0 %merge 1 %case 2 %case 3 %merge
%case = OpLabel
OpBranch %merge
%merge = OpLabel
%use = OpCopyObject %int %int0
OpReturn
)";

constexpr const char* kNestedLoops = R"(%entry = OpLabel
OpBranch %outer
%outer = OpLabel
OpLoopMerge %done %latch None
OpBranchConditional %maybe %inner %done
%inner = OpLabel
OpLoopMerge %after %inner None
OpBranchConditional %maybe %inner %after
%after = OpLabel
OpBranch %latch
%latch = OpLabel
OpBranch %outer
%done = OpLabel
%use = OpCopyObject %int %int0
OpReturn
)";

TEST(SsaRepair, TwoSwitchCasesWithOneTargetAreOnePredecessor) {
  EXPECT_EQ(repaired_use(kSharedCase, {{"entry", "int1"}, {"case", "int2"}}),
            "+ %new1 = OpPhi %int %int1 %entry %int2 %case\n+ %use = OpCopyObject %int %new1\n");
}

TEST(SsaRepair, PredecessorsThatAgreeNeedNoPhi) {
  EXPECT_EQ(repaired_use(kSharedCase, {{"entry", "int1"}, {"case", "int1"}}), "+ %use = OpCopyObject %int %int1\n");
}

TEST(SsaRepair, APathWithoutADefinitionBringsUndef) {
  EXPECT_EQ(
      repaired_use(kSharedCase, {{"case", "int2"}}),
      "+ %new1 = OpUndef %int\n+ %new2 = OpPhi %int %new1 %entry %int2 %case\n+ %use = OpCopyObject %int %new2\n");
}

TEST(SsaRepair, APhiGoesWhenItBecomesTrivialThroughAnother) {
  EXPECT_EQ(repaired_use(kNestedLoops, {{"entry", "int1"}}), "+ %use = OpCopyObject %int %int1\n");
}

TEST(SsaRepair, OnlyTheLoopThatChangesTheValueGetsAPhi) {
  EXPECT_EQ(repaired_use(kNestedLoops, {{"entry", "int1"}, {"after", "int2"}}),
            "+ %new1 = OpPhi %int %int1 %entry %int2 %latch\n+ %use = OpCopyObject %int %new1\n");
}

TEST(ControlFlowRepair, RecomputesAPointerThatWasStoredInAVariable) {
  const NamedModule input = named_module(R"(OpCapability VariablePointers
%shared = OpTypePointer Workgroup %int
%holder = OpTypePointer Function %shared
%entry = OpLabel
%variable = OpVariable %holder Function
OpSelectionMerge %merge None
OpBranchConditional %maybe %arm %merge
%arm = OpLabel
%pointer = OpLoad %shared %variable
OpBranch %merge
%merge = OpLabel
OpStore %pointer %int1
OpReturn
)");
  const ir::Module repaired =
      transform::repair_control_flow(input.module, transform::Placeholder::Undef, [](const auto&) { return false; });
  EXPECT_EQ(validation_error(repaired), "");
  EXPECT_EQ(input.changes_in(repaired),
            "- OpStore %pointer %int1\n+ %new1 = OpLoad %shared %variable\n+ OpStore %new1 %int1\n");
}

}  // namespace
}  // namespace spvshrink::testing
