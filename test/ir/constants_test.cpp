#include "ir/constants.h"

#include <gtest/gtest.h>

#include "testing/named_module.h"

namespace spvshrink::ir {
namespace {

TEST(Constants, DecodesEveryScalarAtItsWidth) {
  const testing::NamedModule named = testing::named_module(R"(
    OpMemoryModel Logical GLSL450
    %bool = OpTypeBool
    %short = OpTypeInt 16 1
    %long = OpTypeInt 64 0
    %half = OpTypeFloat 16
    %double = OpTypeFloat 64
    %pair = OpTypeVector %short 2
    %yes = OpConstantTrue %bool
    %no = OpConstantFalse %bool
    %negative = OpConstant %short -2
    %large = OpConstant %long 0x100000002
    %null = OpConstantNull %long
    %small = OpConstant %half -1.5
    %precise = OpConstant %double 0.1
    %nulls = OpConstantNull %pair
    %default = OpSpecConstant %short 7
  )");
  const Context context(named.module);
  const std::pair<const char*, uint64_t> integers[] = {
      {"yes", 1}, {"no", 0}, {"negative", 0xFFFE}, {"large", 0x100000002}, {"null", 0}};
  for (const auto& [name, bits] : integers) EXPECT_EQ(constant_value(context, named.id(name)), bits) << name;
  for (const char* name : {"small", "nulls", "default", "bool"})
    EXPECT_EQ(constant_value(context, named.id(name)), std::nullopt) << name;
  EXPECT_EQ(scalar_bits(context, context.definition(named.id("default"))), 7U);
  EXPECT_EQ(constant_real(context, named.id("small")), -1.5);
  EXPECT_EQ(constant_real(context, named.id("precise")), 0.1);
  EXPECT_EQ(constant_real(context, named.id("large")), std::nullopt);
}

}  // namespace
}  // namespace spvshrink::ir
