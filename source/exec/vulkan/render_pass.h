#pragma once

#include "exec/vulkan/driver/driver.h"

namespace spvshrink::exec::vulkan {

constexpr VkAttachmentReference kUnusedAttachment{VK_ATTACHMENT_UNUSED, VK_IMAGE_LAYOUT_GENERAL};

// The only subpass of a render pass. Its attachments are loaded and stored, in the general layout.
struct Subpass {
  VkAttachmentReference attach(VkFormat format, VkSampleCountFlagBits samples);
  VkRenderPass create(Scope& scope, bool multiview) const;

  std::vector<VkAttachmentDescription> attachments;
  std::vector<VkAttachmentReference> colours;
  std::vector<VkAttachmentReference> inputs;
  VkAttachmentReference depth = kUnusedAttachment;
};

// Those that it skips are unused.
void place(std::vector<VkAttachmentReference>& references, uint32_t index, VkAttachmentReference reference);

struct SubpassInput {
  uint32_t index = 0;
  Slot slot;
  const ir::Instruction* type = nullptr;  // An OpTypeImage.
};

std::vector<SubpassInput> subpass_inputs(const Driver& driver, const Shader& shader);

struct RenderPass {
  VkRenderPass handle = VK_NULL_HANDLE;
  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
  std::vector<VkPipelineColorBlendAttachmentState> blending;
};

// It has an attachment for everything that a fragment shader reads or writes, so that none of it is dead.
RenderPass create_render_pass(Scope& scope, const Shader& fragment, bool multiview);

}  // namespace spvshrink::exec::vulkan
