#include "reflect/bindings.h"

#include <gtest/gtest.h>

#include "reflect/entry_points.h"
#include "testing/shaders.h"

namespace spvshrink::reflect {
namespace {

std::pair<std::optional<Binding>, bool> binding_without(spv::Decoration removed) {
  ir::Module module =
      testing::compiled("#version 450\nlayout(set = 2, binding = 5) buffer B { uint b; }; void main() { b = 1u; }");
  std::erase_if(module.instructions, [&](const ir::Instruction& instruction) {
    return instruction.is(ir::Op::OpDecorate) && ir::Decoration(instruction).kind() == removed;
  });
  const ir::Context context(module);
  const ir::Id variable = static_use(context, context.entry_points().front()).variables.at(0);
  return {binding_of(context, variable), is_unbound_resource(context, variable)};
}

TEST(Bindings, AMissingSetIsSetZeroAndUnboundForVulkan) {
  EXPECT_EQ(binding_without(spv::Decoration::Flat), std::pair(std::optional(Binding{2, 5}), false));
  EXPECT_EQ(binding_without(spv::Decoration::DescriptorSet), std::pair(std::optional(Binding{0, 5}), true));
  EXPECT_EQ(binding_without(spv::Decoration::Binding), std::pair(std::optional<Binding>(), true));
}

}  // namespace
}  // namespace spvshrink::reflect
