#pragma once

#include "exec/vulkan/shader.h"

namespace spvshrink::vulkan {

// The image or texel buffer that stands behind a resource: one mip level, tightly packed.
struct ImageShape {
  VkFormat format = VK_FORMAT_UNDEFINED;
  uint32_t channels = 4;
  uint8_t channel_size = 4;
  Scalar::Kind channel_kind = Scalar::Kind::Float;
  VkImageType type = VK_IMAGE_TYPE_2D;
  VkImageViewType view = VK_IMAGE_VIEW_TYPE_2D;
  VkExtent3D extent = {1, 1, 1};
  uint32_t layers = 1;
  VkImageAspectFlags aspect = VK_IMAGE_ASPECT_COLOR_BIT;

  size_t size() const { return size_t{extent.width} * extent.height * extent.depth * layers * channels * channel_size; }
  std::vector<Scalar> scalars(size_t bytes) const;
};

ImageShape image_shape(const ir::Context& module, const Resource& resource);

// Four 32-bit channels that give this scalar type, or one of 64 bits.
VkFormat format_for(const ir::Instruction& scalar_type);

}  // namespace spvshrink::vulkan
