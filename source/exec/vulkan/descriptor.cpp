#include "exec/vulkan/descriptor.h"

#include <algorithm>

#include "exec/vulkan/pipeline.h"

namespace spvshrink::exec::vulkan {
namespace {

VkBufferUsageFlags buffer_usage(DescriptorKind kind) {
  if (kind == DescriptorKind::StorageBuffer) return VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
  if (kind == DescriptorKind::UniformBuffer) return VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT;
  if (kind == DescriptorKind::StorageTexelBuffer) return VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT;
  if (kind == DescriptorKind::UniformTexelBuffer) return VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT;
  return VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
}

void require_format(VkFormatFeatureFlags offered, VkFormatFeatureFlags needed, const Resource& resource) {
  if ((offered & needed) != needed)
    unsupported("the device lacks the format of set " + std::to_string(resource.set) + " binding " +
                std::to_string(resource.binding));
}

VkImageViewType view_type(const ImageShape& shape) {
  if (shape.dim == spv::Dim::Dim3D) return VK_IMAGE_VIEW_TYPE_3D;
  if (shape.dim == spv::Dim::Dim1D) return shape.arrayed ? VK_IMAGE_VIEW_TYPE_1D_ARRAY : VK_IMAGE_VIEW_TYPE_1D;
  if (shape.dim == spv::Dim::Cube) return shape.arrayed ? VK_IMAGE_VIEW_TYPE_CUBE_ARRAY : VK_IMAGE_VIEW_TYPE_CUBE;
  return shape.arrayed ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D;
}

}  // namespace

BoundDescriptor::BoundDescriptor(Scope& scope, const Resource& resource, Memory* memory)
    : scope_(scope), resource_(resource), memory_(memory) {
  if (resource.kind == DescriptorKind::Sampler || resource.kind == DescriptorKind::CombinedImageSampler)
    create_sampler();
  if (memory == nullptr) return;
  if (resource.kind == DescriptorKind::StorageBuffer)
    require_at_most(memory->before.size(), scope.driver.limits().maxStorageBufferRange, "maxStorageBufferRange");
  if (resource.kind == DescriptorKind::UniformBuffer)
    require_at_most(memory->before.size(), scope.driver.limits().maxUniformBufferRange, "maxUniformBufferRange");
  create_buffer(memory->before);
  if (!memory->image) return;
  shape_ = *memory->image;
  format_ = shape_.format.is_depth() ? VK_FORMAT_D16_UNORM : vulkan_format(shape_.format.name);
  aspect_ = shape_.format.is_depth() ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
  if (resource.is_texel_buffer()) {
    create_texel_view();
  } else {
    create_image();
  }
}

VkDeviceMemory BoundDescriptor::allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags properties) {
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

void BoundDescriptor::create_buffer(const Bytes& contents) {
  Driver& driver = scope_.driver;
  const VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = contents.size(), .usage = buffer_usage(resource_.kind)};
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

void BoundDescriptor::create_texel_view() {
  require_format(
      scope_.driver.format_properties(format_).bufferFeatures,
      resource_.writable() ? VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT : VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT,
      resource_);
  require_at_most(shape_.texels(), scope_.driver.limits().maxTexelBufferElements, "maxTexelBufferElements");
  const VkBufferViewCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO, .buffer = buffer_, .format = format_, .range = VK_WHOLE_SIZE};
  texel_view_ = SPVSHRINK_CREATE(scope_, BufferView, info);
}

void BoundDescriptor::create_image() {
  Driver& driver = scope_.driver;
  const bool stores = resource_.writable();
  require_format(driver.format_properties(format_).optimalTilingFeatures,
                 stores ? VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT : VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT, resource_);
  const bool is_cube = shape_.dim == spv::Dim::Cube;
  const VkImageType flat = shape_.dim == spv::Dim::Dim1D ? VK_IMAGE_TYPE_1D : VK_IMAGE_TYPE_2D;
  const VkImageUsageFlags usage = stores ? VK_IMAGE_USAGE_STORAGE_BIT : VK_IMAGE_USAGE_SAMPLED_BIT;
  const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .flags = is_cube ? VkImageCreateFlags{VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT} : 0,
                               .imageType = shape_.dim == spv::Dim::Dim3D ? VK_IMAGE_TYPE_3D : flat,
                               .format = format_,
                               .extent = whole_image().imageExtent,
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
                                   .viewType = view_type(shape_),
                                   .format = format_,
                                   .subresourceRange = {aspect_, 0, 1, 0, shape_.layers}};
  image_view_ = SPVSHRINK_CREATE(scope_, ImageView, view);
}

// Nearest and repeating: every format allows it, and devices agree on the result.
void BoundDescriptor::create_sampler() {
  const VkSamplerCreateInfo info{.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                 .compareEnable = resource_.compares ? VK_TRUE : VK_FALSE,
                                 .compareOp = VK_COMPARE_OP_LESS};
  sampler_ = SPVSHRINK_CREATE(scope_, Sampler, info);
}

void BoundDescriptor::write(VkDescriptorSet set, uint32_t element) const {
  const VkDescriptorImageInfo image{sampler_, image_view_, VK_IMAGE_LAYOUT_GENERAL};
  const VkDescriptorBufferInfo buffer{buffer_, 0, VK_WHOLE_SIZE};
  const VkWriteDescriptorSet update{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                    .dstSet = set,
                                    .dstBinding = resource_.binding,
                                    .dstArrayElement = element,
                                    .descriptorCount = 1,
                                    .descriptorType = descriptor_type(resource_.kind),
                                    .pImageInfo = &image,
                                    .pBufferInfo = &buffer,
                                    .pTexelBufferView = &texel_view_};
  scope_.api.UpdateDescriptorSets(scope_.driver.device, 1, &update, 0, nullptr);
}

VkBufferImageCopy BoundDescriptor::whole_image() const {
  return {.imageSubresource = {aspect_, 0, 0, shape_.layers},
          .imageExtent = {shape_.extent[0], shape_.extent[1], shape_.extent[2]}};
}

void BoundDescriptor::upload(VkCommandBuffer commands) const {
  if (image_ == VK_NULL_HANDLE) return;
  const VkImageMemoryBarrier to_general{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                        .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                        .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                        .image = image_,
                                        .subresourceRange = {aspect_, 0, 1, 0, shape_.layers}};
  scope_.api.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0,
                                nullptr, 0, nullptr, 1, &to_general);
  const VkBufferImageCopy region = whole_image();
  scope_.api.CmdCopyBufferToImage(commands, buffer_, image_, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
}

void BoundDescriptor::download(VkCommandBuffer commands) const {
  if (image_ == VK_NULL_HANDLE || !resource_.writable()) return;
  const VkBufferImageCopy region = whole_image();
  scope_.api.CmdCopyImageToBuffer(commands, image_, VK_IMAGE_LAYOUT_GENERAL, buffer_, 1, &region);
}

void BoundDescriptor::read_back() const {
  if (memory_ != nullptr) memory_->after.assign(mapped_, mapped_ + memory_->before.size());
}

}  // namespace spvshrink::exec::vulkan
