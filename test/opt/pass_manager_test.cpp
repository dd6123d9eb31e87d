#include <gtest/gtest.h>

#include "ir/editor.h"
#include "opt/run_passes.h"
#include "testing/shaders.h"

namespace spvshrink::opt {
namespace {

ir::Module shader_with_a_call() {
  return testing::compiled(R"(#version 450
    layout(binding = 0) buffer Data { uint data[]; };
    uint f() { uint x = data[1]; return x; }
    void main() { data[0] = f(); })");
}

std::string error_of_adding(const std::string& flag) {
  const Status status = PassManager().add(flag);
  return status ? "" : status.error().message;
}

TEST(PassManagerTest, RefusesBadFlagsBeforeRunning) {
  EXPECT_EQ(error_of_adding("--split-loops=8"), "");
  EXPECT_EQ(error_of_adding("--split-loops=many"), "--split-loops=many: expected a number of registers");
  EXPECT_EQ(error_of_adding("--ssa=1"), "--ssa takes no value");
  EXPECT_NE(error_of_adding("--nonsense").find("--nonsense"), std::string::npos);
  EXPECT_NE(error_of_adding("--stock=ssa"), "");
}

TEST(PassManagerTest, GivesRunsOfOtherFlagsToSpirvOpt) {
  PassManager passes;
  ASSERT_TRUE(passes.add({"-O", "--stock=merge-blocks", "--merge-blocks", "--ccp"}));
  std::vector<std::vector<std::string>> calls;
  PassManager::Options options;
  options.run_stock = [&](ir::WordSpan words, const std::vector<std::string>& flags) {
    calls.push_back(flags);
    return ir::Words(words.begin(), words.end());
  };
  ir::Module module = shader_with_a_call();
  ASSERT_TRUE(passes.run(module, options));
  EXPECT_EQ(calls, (std::vector<std::vector<std::string>>{{"-O", "--merge-blocks"}, {"--ccp"}}));
  EXPECT_EQ(testing::count_opcode(testing::optimized(module, {"-O"}), ir::Op::OpFunctionCall), 0);
}

TEST(PassManagerTest, AFailingPassLeavesTheModuleAsItWas) {
  std::vector<Pass> table = builtin_passes();
  table.push_back({"fail", "", "", without_value([](const ir::Context&, const Explainer&) -> Result<ir::Module> {
                     return Error{"no luck"};
                   })});
  table.push_back(
      {"break", "", "", without_value([](const ir::Context& context, const Explainer&) -> Result<ir::Module> {
         ir::Editor editor(context);
         editor.remove(context.code().last());
         return editor.finish();
       })});
  const ir::Words promoted = ir::serialize(testing::optimized(shader_with_a_call(), {"--ssa"}));
  for (const std::string message : {"--fail: no luck", "--break: the result is invalid"}) {
    PassManager passes(table);
    ASSERT_TRUE(passes.add({"--ssa", message.substr(0, message.find(':')), "--inline"}));
    ir::Module module = shader_with_a_call();
    const Status status = passes.run(module, {});
    ASSERT_FALSE(status);
    EXPECT_TRUE(status.error().message.starts_with(message)) << status.error().message;
    EXPECT_EQ(ir::serialize(module), promoted);
  }
}

TEST(PassManagerTest, ExplanationsNameThePassAndItsSubject) {
  std::string explained;
  testing::optimized(shader_with_a_call(), {"--ssa"}, &explained);
  EXPECT_TRUE(explained.starts_with("--ssa: variable %")) << explained;
  EXPECT_TRUE(explained.ends_with(" (x) in f: promoted\n")) << explained;
}

TEST(PassManagerTest, NoPassRemovesWhatOnlyLooksUnused) {
  const ir::Module module = testing::assembled(R"(
    OpCapability Shader
    OpCapability Linkage
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %10
    OpExecutionModeId %main LocalSizeId %11 %11 %11
    OpDecorate %10 BuiltIn LocalInvocationId
    OpDecorate %12 BuiltIn WorkgroupSize
    OpDecorate %13 LinkageAttributes "f" Export
    OpDecorate %14 LinkageAttributes "v" Export
    OpDecorateId %10 UniformId %15
    %void = OpTypeVoid
    %fn = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %uvec3 = OpTypeVector %uint 3
    %input = OpTypePointer Input %uvec3
    %private = OpTypePointer Private %uint
    %two = OpConstant %uint 2
    %15 = OpConstant %uint 3
    %10 = OpVariable %input Input
    %11 = OpConstant %uint 1
    %12 = OpConstantComposite %uvec3 %two %two %two
    %14 = OpVariable %private Private
    %16 = OpConstant %uint 4
    %13 = OpFunction %void None %fn
    %start = OpLabel
    OpReturn
    OpFunctionEnd
    %main = OpFunction %void None %fn
    %entry = OpLabel
    %call = OpFunctionCall %void %13
    OpReturn
    OpFunctionEnd)",
                                               ir::spirv_version(1, 4));
  const ir::Context result(
      testing::optimized(module, {"--inline", "--ssa", "--split-loops", "--merge-blocks", "--sweep"}));
  for (uint32_t id = 10; id <= 16; ++id) EXPECT_EQ(result.index_of(ir::Id{id}).valid(), id != 16) << id;
}

TEST(PassManagerTest, AGuardedNegativeIndexStaysValid) {
  const ir::Module module = testing::compiled(R"(#version 450
    layout(binding = 0) buffer Data { uint data[]; };
    void main() { int i = -1; if (i >= 0) data[i] = 1; })");
  const ir::Context result(testing::optimized(module, {"--ssa"}));
  std::vector<uint32_t> copied;
  for (const ir::Index index : result.code())
    if (result[index].is(ir::Op::OpCopyObject)) copied.push_back(result.definition(result[index].id(0)).word(0));
  EXPECT_EQ(copied, std::vector{UINT32_MAX});
}

}  // namespace
}  // namespace spvshrink::opt
