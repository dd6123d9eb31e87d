#pragma once

#include "exec/vulkan/driver.h"

namespace spvshrink::exec::vulkan {

// The objects behind one element of a binding. Contents pass through a buffer that the host can see.
class BoundDescriptor {
 public:
  // `memory` is null for a sampler.
  BoundDescriptor(Scope& scope, const Resource& resource, Memory* memory);

  void write(VkDescriptorSet set, uint32_t element) const;
  // Both record commands for an image, and do nothing for the rest.
  void upload(VkCommandBuffer commands) const;
  void download(VkCommandBuffer commands) const;
  // Fills the memory's `after`.
  void read_back() const;

 private:
  VkDeviceMemory allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags properties);
  void create_buffer(const Bytes& contents);
  void create_texel_view();
  void create_image();
  void create_sampler();
  VkBufferImageCopy whole_image() const;

  Scope& scope_;
  const Resource& resource_;
  Memory* memory_;
  ImageShape shape_;
  VkFormat format_ = VK_FORMAT_UNDEFINED;
  VkImageAspectFlags aspect_ = 0;
  uint8_t* mapped_ = nullptr;
  VkBuffer buffer_ = VK_NULL_HANDLE;
  VkBufferView texel_view_ = VK_NULL_HANDLE;
  VkImage image_ = VK_NULL_HANDLE;
  VkImageView image_view_ = VK_NULL_HANDLE;
  VkSampler sampler_ = VK_NULL_HANDLE;
};

}  // namespace spvshrink::exec::vulkan
