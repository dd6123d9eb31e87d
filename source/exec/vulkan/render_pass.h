#pragma once

#include "exec/vulkan/driver.h"

namespace spvshrink::exec::vulkan {

// A subpass with an attachment for everything that a fragment shader reads or writes, so that none of it is dead.
struct RenderPass {
  VkRenderPass handle = VK_NULL_HANDLE;
  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
  std::vector<VkPipelineColorBlendAttachmentState> blending;
};

RenderPass create_render_pass(Scope& scope, const Shader& fragment, bool multiview);

}  // namespace spvshrink::exec::vulkan
