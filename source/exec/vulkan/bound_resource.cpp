#include "exec/vulkan/bound_resource.h"

#include <algorithm>

namespace spvshrink::vulkan {
namespace {

VkBufferUsageFlags buffer_usage(VkDescriptorType kind) {
  if (kind == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER) return VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
  if (kind == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER) return VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT;
  if (kind == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER) return VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT;
  if (kind == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER) return VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT;
  return VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
}

void require_format(VkFormatFeatureFlags offered, VkFormatFeatureFlags needed, const Resource& resource) {
  if ((offered & needed) != needed)
    unsupported("the device lacks the format of set " + std::to_string(resource.set) + " binding " +
                std::to_string(resource.binding));
}

}  // namespace

BoundResource::BoundResource(Scope& scope, const Shader& shader, const Resource& resource, const Bytes& contents)
    : scope_(scope), resource_(resource), size_(contents.size()) {
  if (resource.kind == VK_DESCRIPTOR_TYPE_SAMPLER || resource.kind == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER)
    create_sampler();
  if (resource.kind == VK_DESCRIPTOR_TYPE_SAMPLER) return;
  create_buffer(contents);
  if (resource.is_block()) return;
  shape_ = image_shape(shader.module, resource);
  if (resource.is_texel_buffer()) {
    create_texel_view();
  } else {
    create_image();
  }
}

VkDeviceMemory BoundResource::allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags properties) {
  VkPhysicalDeviceMemoryProperties memory{};
  scope_.api.GetPhysicalDeviceMemoryProperties(scope_.driver.physical, &memory);
  for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
    if ((needs.memoryTypeBits >> type & 1) == 0 || (memory.memoryTypes[type].propertyFlags & properties) != properties)
      continue;
    const VkMemoryAllocateInfo info{
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size, .memoryTypeIndex = type};
    return scope_.create(scope_.api.AllocateMemory, scope_.api.FreeMemory, info, "vkAllocateMemory");
  }
  unsupported("the device has no memory that the host can fill; --compile-only works");
}

void BoundResource::create_buffer(const Bytes& contents) {
  Driver& driver = scope_.driver;
  const VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size_, .usage = buffer_usage(resource_.kind)};
  buffer_ = SPVSHRINK_CREATE(scope_, Buffer, info);
  VkMemoryRequirements needs{};
  scope_.api.GetBufferMemoryRequirements(driver.device, buffer_, &needs);
  VkDeviceMemory memory = allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  driver.check(scope_.api.BindBufferMemory(driver.device, buffer_, memory, 0), "vkBindBufferMemory");
  void* mapped = nullptr;
  driver.check(scope_.api.MapMemory(driver.device, memory, 0, VK_WHOLE_SIZE, 0, &mapped), "vkMapMemory");
  mapped_ = static_cast<uint8_t*>(mapped);
  std::copy(contents.begin(), contents.end(), mapped_);
}

void BoundResource::create_texel_view() {
  require_format(
      scope_.driver.format_properties(shape_.format).bufferFeatures,
      resource_.writable() ? VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT : VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT,
      resource_);
  require_at_most(size_ / (size_t{shape_.channels} * shape_.channel_size),
                  scope_.driver.limits().maxTexelBufferElements, "maxTexelBufferElements");
  const VkBufferViewCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
                                    .buffer = buffer_,
                                    .format = shape_.format,
                                    .range = VK_WHOLE_SIZE};
  texel_view_ = SPVSHRINK_CREATE(scope_, BufferView, info);
}

void BoundResource::create_image() {
  Driver& driver = scope_.driver;
  const bool stores = resource_.writable();
  require_format(driver.format_properties(shape_.format).optimalTilingFeatures,
                 stores ? VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT : VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT, resource_);
  const bool is_cube = shape_.view == VK_IMAGE_VIEW_TYPE_CUBE || shape_.view == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
  const VkImageUsageFlags usage = stores ? VK_IMAGE_USAGE_STORAGE_BIT : VK_IMAGE_USAGE_SAMPLED_BIT;
  const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .flags = is_cube ? VkImageCreateFlags{VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT} : 0,
                               .imageType = shape_.type,
                               .format = shape_.format,
                               .extent = shape_.extent,
                               .mipLevels = 1,
                               .arrayLayers = shape_.layers,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .usage = usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  image_ = SPVSHRINK_CREATE(scope_, Image, info);
  VkMemoryRequirements needs{};
  scope_.api.GetImageMemoryRequirements(driver.device, image_, &needs);
  driver.check(scope_.api.BindImageMemory(driver.device, image_, allocate(needs, 0), 0), "vkBindImageMemory");
  const VkImageViewCreateInfo view{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                   .image = image_,
                                   .viewType = shape_.view,
                                   .format = shape_.format,
                                   .subresourceRange = {shape_.aspect, 0, 1, 0, shape_.layers}};
  image_view_ = SPVSHRINK_CREATE(scope_, ImageView, view);
}

// Nearest and repeating: every format allows it, and devices agree on the result.
void BoundResource::create_sampler() {
  const VkSamplerCreateInfo info{.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                 .compareEnable = resource_.compares ? VK_TRUE : VK_FALSE,
                                 .compareOp = VK_COMPARE_OP_LESS};
  sampler_ = SPVSHRINK_CREATE(scope_, Sampler, info);
}

void BoundResource::write(VkDescriptorSet set, uint32_t element) const {
  const VkDescriptorImageInfo image{sampler_, image_view_, VK_IMAGE_LAYOUT_GENERAL};
  const VkDescriptorBufferInfo buffer{buffer_, 0, VK_WHOLE_SIZE};
  const VkWriteDescriptorSet update{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                    .dstSet = set,
                                    .dstBinding = resource_.binding,
                                    .dstArrayElement = element,
                                    .descriptorCount = 1,
                                    .descriptorType = resource_.kind,
                                    .pImageInfo = &image,
                                    .pBufferInfo = &buffer,
                                    .pTexelBufferView = &texel_view_};
  scope_.api.UpdateDescriptorSets(scope_.driver.device, 1, &update, 0, nullptr);
}

VkBufferImageCopy BoundResource::whole_image() const {
  return {.imageSubresource = {shape_.aspect, 0, 0, shape_.layers}, .imageExtent = shape_.extent};
}

void BoundResource::upload(VkCommandBuffer commands) const {
  if (image_ == VK_NULL_HANDLE) return;
  const VkImageMemoryBarrier to_general{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                        .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                        .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                        .image = image_,
                                        .subresourceRange = {shape_.aspect, 0, 1, 0, shape_.layers}};
  scope_.api.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0,
                                nullptr, 0, nullptr, 1, &to_general);
  const VkBufferImageCopy region = whole_image();
  scope_.api.CmdCopyBufferToImage(commands, buffer_, image_, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
}

void BoundResource::download(VkCommandBuffer commands) const {
  if (image_ == VK_NULL_HANDLE || !resource_.writable()) return;
  const VkBufferImageCopy region = whole_image();
  scope_.api.CmdCopyImageToBuffer(commands, image_, VK_IMAGE_LAYOUT_GENERAL, buffer_, 1, &region);
}

}  // namespace spvshrink::vulkan
