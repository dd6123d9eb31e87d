#include <gtest/gtest.h>
#include <spirv-shrink/dependences.h>

#include <algorithm>

#include "testing/shaders.h"

namespace spvshrink::testing {
namespace {

TEST(ApiDependences, FollowsMemoryCallsAndControl) {
  const Dependences module(ir::serialize(compiled(R"(#version 450
    layout(binding = 0) buffer B { uint a; uint b; uint c; };
    shared uint d;
    uint halved(uint v) { return v / 2u; }
    void main() { uint local = a * a; if (b > 1u) c = halved(local); d -= 1u; })")));
  ASSERT_TRUE(module) << module.error();
  const auto position_of = [&](ir::Op opcode) {
    uint32_t position = 0;
    while (position < module.instruction_count() &&
           static_cast<ir::Op>(module.instruction(position)[0] & 0xFFFF) != opcode)
      ++position;
    return position;
  };
  const auto has = [&](const std::vector<uint32_t>& positions, ir::Op opcode) {
    return std::binary_search(positions.begin(), positions.end(), position_of(opcode));
  };
  const uint32_t division = position_of(ir::Op::OpUDiv);
  EXPECT_EQ(module.definition(module.instruction(division)[2]), division);

  const std::vector<uint32_t> values = module.dependencies({division}, Dependences::Through::Values);
  EXPECT_TRUE(has(values, ir::Op::OpIMul));
  EXPECT_FALSE(has(values, ir::Op::OpUGreaterThan));
  EXPECT_TRUE(has(module.dependencies({division}), ir::Op::OpUGreaterThan));
  const std::vector<uint32_t> affected = module.dependents({position_of(ir::Op::OpIMul)});
  EXPECT_TRUE(has(affected, ir::Op::OpUDiv));
  EXPECT_FALSE(has(affected, ir::Op::OpISub));
}

TEST(ApiDependences, WhatDoesNotParseIsAnEmptyModule) {
  const Dependences module(std::vector<uint32_t>{1, 2, 3});
  EXPECT_FALSE(module);
  EXPECT_EQ(module.instruction_count(), 0U);
  EXPECT_TRUE(module.instruction(0).empty());
  EXPECT_FALSE(module.definition(1));
  EXPECT_TRUE(module.dependencies({0, UINT32_MAX}).empty());
}

}  // namespace
}  // namespace spvshrink::testing
