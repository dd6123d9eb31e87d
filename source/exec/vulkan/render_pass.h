#pragma once

#include "exec/vulkan/driver.h"
#include "exec/vulkan/shader.h"

namespace spvshrink::vulkan {

// A subpass with an attachment for everything that a fragment shader reads or writes, so that none of it is dead.
struct RenderPass {
  VkRenderPass handle = VK_NULL_HANDLE;
  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
  std::vector<VkPipelineColorBlendAttachmentState> blending;
};

RenderPass create_render_pass(Scope& scope, const Shader& fragment, bool multiview);

}  // namespace spvshrink::vulkan
