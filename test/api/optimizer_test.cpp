#include <gtest/gtest.h>
#include <spirv-shrink/optimizer.h>

#include <spirv-tools/optimizer.hpp>

#include "api/modules.h"

namespace spvshrink::testing {
namespace {

static_assert(std::is_same_v<Optimizer::MessageConsumer, spvtools::MessageConsumer>);

// A program written for spvtools::Optimizer.
template <typename AnyOptimizer>
std::vector<ir::Words> results_from() {
  std::vector<ir::Words> results;
  for (int overload = 0; overload < 3; ++overload) {
    AnyOptimizer optimizer(SPV_ENV_VULKAN_1_1);
    optimizer.SetMessageConsumer([](auto, auto, const auto&, const char* message) { ADD_FAILURE() << message; });
    optimizer.RegisterLegalizationPasses().RegisterPerformancePasses().RegisterSizePasses();
    EXPECT_TRUE(optimizer.RegisterPassesFromFlags({"--strip-debug", "--compact-ids"}));
    ir::Words& words = results.emplace_back(branching_shader());
    EXPECT_TRUE(overload == 0 ? optimizer.Run(words.data(), words.size(), &words)
                : overload == 1
                    ? optimizer.Run(words.data(), words.size(), &words, spvtools::OptimizerOptions())
                    : optimizer.Run(words.data(), words.size(), &words, spvtools::ValidatorOptions(), true));
  }
  return results;
}

class ApiOptimizer : public ::testing::Test {
 protected:
  ApiOptimizer() {
    optimizer.SetMessageConsumer([this](auto, auto, const auto&, const char* message) { said = message; });
  }
  bool says(const std::string& part) const { return said.find(part) != std::string::npos; }

  Optimizer optimizer{SPV_ENV_UNIVERSAL_1_5};
  std::string said;
  ir::Words input = branching_shader();
  ir::Words output;
};

TEST_F(ApiOptimizer, StandsInForTheStockOne) {
  EXPECT_EQ(results_from<Optimizer>(), results_from<spvtools::Optimizer>());
}

TEST_F(ApiOptimizer, MixesOurPassesWithStockOnesAndPluginsAndRunsAgain) {
  EXPECT_FALSE(optimizer.RegisterPassFromFlag("--rewire"));
  EXPECT_TRUE(says("--rewire")) << said;
  ASSERT_TRUE(optimizer.LoadPlugin(SPVSHRINK_TEST_PLUGINS "/probe.so")) << said;
  ASSERT_TRUE(optimizer.RegisterPassesFromFlags({"--inline", "--strip-debug", "--rewire"})) << said;
  for (int run = 0; run < 2; ++run) {
    ASSERT_TRUE(optimizer.Run(input.data(), input.size(), &output)) << said;
    for (const ir::Op gone : {ir::Op::OpFunctionCall, ir::Op::OpName, ir::Op::OpISub})
      EXPECT_EQ(count_in(output, gone), 0U);
  }
}

TEST_F(ApiOptimizer, ValidatesForItsEnvironmentUnlessTheOptionsSayNot) {
  optimizer.SetTargetEnv(SPV_ENV_OPENCL_1_2);
  EXPECT_FALSE(optimizer.Run(input.data(), input.size(), &output));
  EXPECT_TRUE(says("OpenCL 1.2")) << said;
  EXPECT_FALSE(optimizer.Run(input.data(), input.size(), &output, spvtools::ValidatorOptions(), false));
  EXPECT_TRUE(output.empty());
  EXPECT_TRUE(optimizer.Run(input.data(), input.size(), &output, spvtools::ValidatorOptions(), true)) << said;
}

TEST_F(ApiOptimizer, KnowsEveryEnvironment) {
  for (int env = 0; env < SPV_ENV_MAX; ++env) {
    optimizer.SetTargetEnv(static_cast<spv_target_env>(env));
    EXPECT_FALSE(optimizer.Run(nullptr, 0, &output));
    EXPECT_EQ(says("not SPIR-V"), env != SPV_ENV_WEBGPU_0) << env << said;
  }
}

}  // namespace
}  // namespace spvshrink::testing
