#include "analysis/memory/liveness.h"

#include <gtest/gtest.h>

#include "analysis/control/control_dependence.h"
#include "testing/shaders.h"

namespace spvshrink::analysis {
namespace {

constexpr std::string_view kCountedLoop = R"(
  %void = OpTypeVoid
  %bool = OpTypeBool
  %uint = OpTypeInt 32 0
  %one = OpConstant %uint 1
  %type = OpTypeFunction %uint %uint
  %f = OpFunction %uint None %type
  %20 = OpFunctionParameter %uint
  %10 = OpLabel
  %21 = OpIMul %uint %20 %20
  OpBranch %11
  %11 = OpLabel
  %22 = OpPhi %uint %one %10 %25 %12
  %23 = OpULessThan %bool %22 %20
  OpLoopMerge %13 %12 None
  OpBranchConditional %23 %12 %13
  %12 = OpLabel
  %24 = OpIAdd %uint %22 %one
  %26 = OpIMul %uint %22 %22
  %27 = OpISub %uint %22 %26
  %25 = OpIAdd %uint %24 %27
  OpBranch %11
  %13 = OpLabel
  OpReturnValue %21
  OpFunctionEnd)";

TEST(Liveness, CountsValuesThatOnlyPassThrough) {
  const ir::Context context(testing::assembled(kCountedLoop));
  const Liveness& liveness = context.get<Liveness>();
  const auto block = [&](uint32_t label) { return context.block_labelled(ir::Id{label}); };
  EXPECT_EQ(liveness.peak(block(10)), 2U);
  EXPECT_EQ(liveness.peak(block(11)), 4U);
  EXPECT_EQ(liveness.peak(block(12)), 5U);
  EXPECT_EQ(liveness.peak(block(13)), 1U);
  EXPECT_EQ(liveness.loop_pressure(block(11)), 5U);
  EXPECT_TRUE(liveness.is_live_out(ir::Id{25}, block(12)));
  EXPECT_FALSE(liveness.is_live_out(ir::Id{22}, block(12)));
}

TEST(ControlDependence, ALoopsExitDecidesOnItsBodyAndItself) {
  const ir::Context context(testing::assembled(kCountedLoop));
  const auto controllers = [&](uint32_t label) {
    std::vector<ir::Id> labels;
    for (const ir::BlockId block : context.get<ControlDependence>().controllers(context.block_labelled(ir::Id{label})))
      labels.push_back(context.block(block).label);
    return labels;
  };
  EXPECT_EQ(controllers(11), std::vector{ir::Id{11}});
  EXPECT_EQ(controllers(12), std::vector{ir::Id{11}});
  EXPECT_TRUE(controllers(10).empty());
  EXPECT_TRUE(controllers(13).empty());
}

}  // namespace
}  // namespace spvshrink::analysis
