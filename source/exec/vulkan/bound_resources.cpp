#include "exec/vulkan/bound_resources.h"

#include <fmt/core.h>

#include <algorithm>

#include "exec/seeding.h"
#include "exec/vulkan/needs.h"
#include "exec/vulkan/requirements.h"
#include "ir/queries.h"
#include "pipeline/state.h"

namespace spvshrink::exec::vulkan {
namespace {

constexpr VkBufferUsageFlags kEveryDescriptorUsage =
    VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT |
    VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT;

Usage usage_of(DescriptorKind kind) {
  if (kind == DescriptorKind::StorageBuffer) return {VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
  if (kind == DescriptorKind::UniformBuffer) return {VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT};
  if (kind == DescriptorKind::StorageTexelBuffer)
    return {VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT, 0, VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT};
  if (kind == DescriptorKind::UniformTexelBuffer)
    return {VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT, 0, VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT};
  if (kind == DescriptorKind::StorageImage)
    return {.image = VK_IMAGE_USAGE_STORAGE_BIT, .format = VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT};
  if (kind == DescriptorKind::InputAttachment)
    return {.image = VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT, .format = VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT};
  return {.image = VK_IMAGE_USAGE_SAMPLED_BIT, .format = VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT};
}

// Of an attribute or attachment.
Usage usage_of(Slot slot) {
  if (slot.set == kAttributeSet) return {VK_BUFFER_USAGE_VERTEX_BUFFER_BIT, 0, VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT};
  if (slot == kDepthSlot)
    return {.image = VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT,
            .format = VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT};
  return {.image = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, .format = VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT};
}

void require_range(const VkPhysicalDeviceLimits& limits, DescriptorKind kind, uint64_t offset, uint64_t size) {
  const bool stores = kind == DescriptorKind::StorageBuffer;
  if (stores) require_at_most(size, limits.maxStorageBufferRange, "maxStorageBufferRange");
  if (!stores) require_at_most(size, limits.maxUniformBufferRange, "maxUniformBufferRange");
  const uint64_t alignment = stores ? limits.minStorageBufferOffsetAlignment : limits.minUniformBufferOffsetAlignment;
  if (offset % alignment != 0)
    unsupported(fmt::format("the device binds buffers at multiples of {} bytes, and not at {}", alignment, offset));
}

VkSampler create_sampler(Scope& scope, const Sampler& sampler) {
  const auto filter = [](bool linear) { return linear ? VK_FILTER_LINEAR : VK_FILTER_NEAREST; };
  const auto address = [&](size_t axis) {
    if (sampler.address[axis] == Sampler::Address::MirrorClampToEdge)
      require_feature(scope.driver, "samplerMirrorClampToEdge", "a sampler");
    return static_cast<VkSamplerAddressMode>(sampler.address[axis]);
  };
  const VkSamplerCreateInfo info{.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                 .magFilter = filter(sampler.magnifies_linearly),
                                 .minFilter = filter(sampler.minifies_linearly),
                                 .addressModeU = address(0),
                                 .addressModeV = address(1),
                                 .addressModeW = address(2),
                                 .compareEnable = sampler.compare ? VK_TRUE : VK_FALSE,
                                 .compareOp = static_cast<VkCompareOp>(sampler.compare.value_or(CompareOp::Never)),
                                 .minLod = sampler.min_lod,
                                 .maxLod = sampler.max_lod,
                                 .borderColor = static_cast<VkBorderColor>(sampler.border),
                                 .unnormalizedCoordinates = sampler.unnormalized ? VK_TRUE : VK_FALSE};
  return SPVSHRINK_CREATE(scope, Sampler, info);
}

std::vector<VkDescriptorSet> allocate_sets(Scope& scope, const Layout& layout) {
  if (layout.sets.empty()) return {};
  std::vector<VkDescriptorPoolSize> sizes;
  sizes.reserve(layout.resources.size());
  for (const Resource& resource : layout.resources)
    sizes.push_back({pipeline::descriptor_type(resource.kind), resource.count});
  const auto count = static_cast<uint32_t>(layout.sets.size());
  const VkDescriptorPoolCreateInfo pool{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
      .flags =
          layout.has_large_heaps ? VkDescriptorPoolCreateFlags{VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT} : 0,
      .maxSets = count,
      .poolSizeCount = static_cast<uint32_t>(sizes.size()),
      .pPoolSizes = sizes.data()};
  const VkDescriptorSetAllocateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                         .descriptorPool = SPVSHRINK_CREATE(scope, DescriptorPool, pool),
                                         .descriptorSetCount = count,
                                         .pSetLayouts = layout.sets.data()};
  std::vector<VkDescriptorSet> sets(count);
  scope.driver.check(scope.api.AllocateDescriptorSets(scope.driver.device, &info, sets.data()),
                     "vkAllocateDescriptorSets");
  return sets;
}

void record_barrier(const Api& api, VkCommandBuffer commands) {
  const VkMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
  api.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, nullptr, 0,
                         nullptr);
}

VkCommandBuffer begin_commands(Scope& scope) {
  Driver& driver = scope.driver;
  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .queueFamilyIndex = driver.queue_family};
  const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                         .commandPool = SPVSHRINK_CREATE(scope, CommandPool, pool),
                                         .commandBufferCount = 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  driver.check(scope.api.AllocateCommandBuffers(driver.device, &info, &commands), "vkAllocateCommandBuffers");
  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  driver.check(scope.api.BeginCommandBuffer(commands, &begin), "vkBeginCommandBuffer");
  return commands;
}

void submit_and_wait(Scope& scope, VkCommandBuffer commands, double seconds) {
  Driver& driver = scope.driver;
  driver.check(scope.api.EndCommandBuffer(commands), "vkEndCommandBuffer");
  const VkFenceCreateInfo unsignalled{.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  VkFence fence = SPVSHRINK_CREATE(scope, Fence, unsignalled);
  VkQueue queue = VK_NULL_HANDLE;
  scope.api.GetDeviceQueue(driver.device, driver.queue_family, 0, &queue);
  const VkSubmitInfo info{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  driver.check(scope.api.QueueSubmit(queue, 1, &info, fence), "vkQueueSubmit");
  const auto nanoseconds = static_cast<uint64_t>(std::clamp(seconds, 0.0, 1e9) * 1e9);
  const VkResult result = scope.api.WaitForFences(driver.device, 1, &fence, VK_TRUE, nanoseconds);
  if (result != VK_TIMEOUT) return driver.check(result, "vkWaitForFences");
  driver.lost = true;
  throw Refusal({Failure::Kind::Lost, fmt::format("the shader did not finish in {} s", seconds)});
}

}  // namespace

BoundResources::BoundResources(Scope& scope, const Layout& layout, const Inputs& inputs, Outcome state)
    : scope_(scope),
      layout_(layout),
      inputs_(inputs),
      state_(std::move(state)),
      addresses_(scope, state_),
      push_(state_.push),
      sets_(allocate_sets(scope, layout)) {
  create_shared_buffers();
  for (Memory& memory : state_.memories) copy_to_device(memory);
  for (const HeldAddress& address : state_.addresses.held)
    addresses_.to_device(address, address.holder == kPushSlot ? std::span(push_) : copies_.at(address.holder).bytes());
  for (const Resource& resource : layout.resources)
    for (uint32_t element = 0; element < resource.count; ++element) write_descriptor(resource, element);
}

void BoundResources::create_shared_buffers() {
  std::map<uint32_t, uint64_t> sizes;
  for (const Memory& memory : state_.memories) {
    const auto found = inputs_.windows.find(memory.slot);
    if (found == inputs_.windows.end()) continue;
    const auto [buffer, offset] = found->second;
    sizes[buffer] = std::max<uint64_t>(sizes[buffer], offset + memory.before.size());
  }
  for (const auto& [buffer, size] : sizes)
    shared_buffers_[buffer] = create_host_buffer(scope_, size, kEveryDescriptorUsage);
}

void BoundResources::copy_to_device(Memory& memory) {
  const Slot slot = memory.slot;
  if (slot.set == kAddressSet) {
    copies_.try_emplace(slot, scope_, memory, Usage(), addresses_.buffer_for(slot));
    return;
  }
  if (slot == kStencilSlot) {
    copies_.try_emplace(slot, scope_, memory, copies_.at(kDepthSlot));
    return;
  }
  const auto resource = std::find_if(layout_.resources.begin(), layout_.resources.end(),
                                     [&](const Resource& each) { return slot_of(each) == slot.array(); });
  Usage usage = resource != layout_.resources.end() ? usage_of(resource->kind) : usage_of(slot);
  usage.has_stencil = slot == kDepthSlot && inputs_.images.contains(kStencilSlot);
  HostBuffer buffer;
  if (const auto window = inputs_.windows.find(slot); window != inputs_.windows.end()) {
    buffer = shared_buffers_.at(window->second.buffer);
    buffer.offset = window->second.offset;
  }
  if (!memory.image) {
    require_range(scope_.driver.limits(), resource->kind, buffer.offset, memory.before.size());
  } else if (may_be_filtered(memory, layout_.resources, inputs_)) {
    usage.format |= VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT;
  }
  copies_.try_emplace(slot, scope_, memory, usage, buffer);
}

void BoundResources::restore_addresses() {
  for (const auto* places : {&state_.addresses.held, &state_.addresses.stored})
    for (const HeldAddress& place : *places)
      if (place.holder != kPushSlot) addresses_.from_device(place, copies_.at(place.holder).bytes());
}

void BoundResources::write_descriptor(const Resource& resource, uint32_t element) {
  VkDescriptorImageInfo image{.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
  VkDescriptorBufferInfo buffer{};
  VkBufferView texels = VK_NULL_HANDLE;
  if (resource.kind == DescriptorKind::Sampler || resource.kind == DescriptorKind::CombinedImageSampler)
    image.sampler = create_sampler(scope_, sampler_at(resource, element, inputs_));
  if (const auto copy = copies_.find(slot_of(resource, element)); copy != copies_.end()) {
    image.imageView = copy->second.image_view();
    buffer = copy->second.range();
    texels = copy->second.texel_view();
  } else if (resource.kind != DescriptorKind::Sampler) {
    unsupported(fmt::format("set {} binding {} has more samplers than images", resource.set, resource.binding));
  }
  const VkWriteDescriptorSet update{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                    .dstSet = sets_[layout_.binding_of(resource).set],
                                    .dstBinding = layout_.binding_of(resource).binding,
                                    .dstArrayElement = element,
                                    .descriptorCount = 1,
                                    .descriptorType = pipeline::descriptor_type(resource.kind),
                                    .pImageInfo = &image,
                                    .pBufferInfo = &buffer,
                                    .pTexelBufferView = &texels};
  scope_.api.UpdateDescriptorSets(scope_.driver.device, 1, &update, 0, nullptr);
}

void BoundResources::require_access_without_format(const Shader& shader) const {
  const Driver& driver = scope_.driver;
  const auto lacks_format = [&](ir::Id type) {
    return ir::ImageType(shader.module.definition(type)).format() == spv::ImageFormat::Unknown;
  };
  const auto require = [&](spv::Capability capability, const char* feature, VkFormatFeatureFlags2 bit) {
    if (!ir::has_capability(shader.module, capability) || driver.features.has(feature)) return;
    for (const Resource& resource : shader.resources) {
      if (!resource.writable() || resource.is_block() || std::ranges::none_of(resource.types, lacks_format)) continue;
      VkFormatProperties3 offered{.sType = VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_3};
      VkFormatProperties2 all{.sType = VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_2, .pNext = &offered};
      driver.api.GetPhysicalDeviceFormatProperties2(driver.physical, copies_.at(slot_of(resource)).format(), &all);
      if (((resource.is_texel_buffer() ? offered.bufferFeatures : offered.optimalTilingFeatures) & bit) == 0)
        require_feature(driver, feature, "the image at " + slot_name(slot_of(resource)));
    }
  };
  require(spv::Capability::StorageImageReadWithoutFormat, "shaderStorageImageReadWithoutFormat",
          VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT);
  require(spv::Capability::StorageImageWriteWithoutFormat, "shaderStorageImageWriteWithoutFormat",
          VK_FORMAT_FEATURE_2_STORAGE_WRITE_WITHOUT_FORMAT_BIT);
}

Outcome BoundResources::run(VkPipelineBindPoint point, VkPipeline pipeline,
                            const std::function<void(VkCommandBuffer)>& record_work) && {
  const Api& api = scope_.api;
  VkCommandBuffer commands = begin_commands(scope_);
  for (const auto& [slot, copy] : copies_) copy.upload(commands);
  record_barrier(api, commands);
  api.CmdBindPipeline(commands, point, pipeline);
  if (!sets_.empty())
    api.CmdBindDescriptorSets(commands, point, layout_.pipeline, 0, static_cast<uint32_t>(sets_.size()), sets_.data(),
                              0, nullptr);
  if (layout_.push.size > 0)
    api.CmdPushConstants(commands, layout_.pipeline, layout_.push.stageFlags, 0, layout_.push.size, push_.data());
  record_work(commands);
  record_barrier(api, commands);
  for (const auto& [slot, copy] : copies_) copy.download(commands);
  record_barrier(api, commands);
  submit_and_wait(scope_, commands, inputs_.timeout.count());
  restore_addresses();
  for (const auto& [slot, copy] : copies_) copy.read_back();
  return std::move(state_);
}

}  // namespace spvshrink::exec::vulkan
