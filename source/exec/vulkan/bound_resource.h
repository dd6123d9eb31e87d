#pragma once

#include "exec/vulkan/driver.h"
#include "exec/vulkan/image_shape.h"

namespace spvshrink::vulkan {

// The objects behind one element of a binding. Contents pass through a buffer that the host can see.
class BoundResource {
 public:
  // `contents` is empty for a sampler.
  BoundResource(Scope& scope, const Shader& shader, const Resource& resource, const Bytes& contents);

  void write(VkDescriptorSet set, uint32_t element) const;
  // Both record commands for an image, and do nothing for the rest.
  void upload(VkCommandBuffer commands) const;
  void download(VkCommandBuffer commands) const;
  Bytes contents() const { return {mapped_, mapped_ + size_}; }

 private:
  VkDeviceMemory allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags properties);
  void create_buffer(const Bytes& contents);
  void create_texel_view();
  void create_image();
  void create_sampler();
  VkBufferImageCopy whole_image() const;

  Scope& scope_;
  const Resource& resource_;
  ImageShape shape_;
  size_t size_;
  uint8_t* mapped_ = nullptr;
  VkBuffer buffer_ = VK_NULL_HANDLE;
  VkBufferView texel_view_ = VK_NULL_HANDLE;
  VkImage image_ = VK_NULL_HANDLE;
  VkImageView image_view_ = VK_NULL_HANDLE;
  VkSampler sampler_ = VK_NULL_HANDLE;
};

}  // namespace spvshrink::vulkan
