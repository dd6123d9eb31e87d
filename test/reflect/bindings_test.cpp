#include "reflect/bindings.h"

#include <gtest/gtest.h>

#include "reflect/entry_points.h"
#include "reflect/shader.h"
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

TEST(Bindings, EveryKindOfDepthComparisonMarksItsSampler) {
  const ir::Context context(testing::compiled(R"(#version 450
    #extension GL_ARB_sparse_texture2 : require
    layout(binding = 0) uniform sampler2DShadow plain;
    layout(binding = 1) uniform sampler2DShadow sparse;
    layout(binding = 2) uniform sampler2DShadow gathered;
    layout(binding = 3) uniform sampler2D colours;
    layout(location = 0) out vec4 colour;
    void main() {
      float depth;
      sparseTextureARB(sparse, vec3(0.5), depth);
      sparseTextureGatherARB(gathered, vec2(0.5), 0.5, colour);
      colour += depth + texture(plain, vec3(0.5)) + texture(colours, vec2(0.5));
    })",
                                              "frag"));
  const Shader shader(context, context.entry_points().front());
  ASSERT_EQ(shader.resources.size(), 4U);
  for (const Resource& resource : shader.resources) EXPECT_EQ(resource.compares, resource.binding < 3) << resource.name;
}

}  // namespace
}  // namespace spvshrink::reflect
