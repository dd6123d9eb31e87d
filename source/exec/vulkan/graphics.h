#pragma once

#include "exec/vulkan/pipeline.h"
#include "exec/vulkan/render_pass.h"

namespace spvshrink::exec::vulkan {

// All of a graphics pipeline but its shaders and its layout.
struct FixedState {
  std::vector<VkVertexInputBindingDescription> vertex_buffers;
  std::vector<VkVertexInputAttributeDescription> attributes;
  VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
  uint32_t control_points = 0;
  VkExtent2D extent = {64, 64};
  bool rasterizes = true;
  std::optional<DepthTest> depth;
  RenderPass pass;
};

// A state in which nothing that the shaders read or write is dead. They are in order, and end with a fragment shader.
FixedState state_that_fits(Scope& scope, std::span<const Shader* const> shaders);

VkPipeline create_graphics_pipeline(Scope& scope, std::span<const Shader* const> shaders, const Layout& layout,
                                    const FixedState& state);

}  // namespace spvshrink::exec::vulkan
