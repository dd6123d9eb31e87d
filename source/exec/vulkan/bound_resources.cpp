#include "exec/vulkan/bound_resources.h"

#include <fmt/core.h>

#include <algorithm>

namespace spvshrink::exec::vulkan {
namespace {

std::vector<VkDescriptorSet> allocate_sets(Scope& scope, const Layout& layout) {
  if (layout.sets.empty()) return {};
  std::vector<VkDescriptorPoolSize> sizes;
  sizes.reserve(layout.resources.size());
  for (const Resource& resource : layout.resources) sizes.push_back({descriptor_type(resource.kind), resource.count});
  const auto count = static_cast<uint32_t>(layout.sets.size());
  const VkDescriptorPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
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
  throw Refusal(Verdict::Lost, fmt::format("the shader did not finish in {} s", seconds));
}

}  // namespace

BoundResources::BoundResources(Scope& scope, const Layout& layout, Outcome state)
    : scope_(scope), layout_(layout), state_(std::move(state)), sets_(allocate_sets(scope, layout)) {
  size_t next = 0;
  for (const Resource& resource : layout.resources) {
    for (uint32_t element = 0; element < resource.count; ++element) {
      Memory* memory = resource.kind == DescriptorKind::Sampler ? nullptr : &state_.memories.at(next++);
      descriptors_.emplace_back(scope, resource, memory).write(sets_[resource.set], element);
    }
  }
}

Outcome BoundResources::run(VkPipelineBindPoint point, VkPipeline pipeline, std::chrono::duration<double> timeout,
                            const std::function<void(VkCommandBuffer)>& record_work) && {
  const Api& api = scope_.api;
  VkCommandBuffer commands = begin_commands(scope_);
  for (const BoundDescriptor& descriptor : descriptors_) descriptor.upload(commands);
  record_barrier(api, commands);
  api.CmdBindPipeline(commands, point, pipeline);
  if (!sets_.empty())
    api.CmdBindDescriptorSets(commands, point, layout_.pipeline, 0, static_cast<uint32_t>(sets_.size()), sets_.data(),
                              0, nullptr);
  if (layout_.push.size > 0)
    api.CmdPushConstants(commands, layout_.pipeline, layout_.push.stageFlags, 0, layout_.push.size, state_.push.data());
  record_work(commands);
  record_barrier(api, commands);
  for (const BoundDescriptor& descriptor : descriptors_) descriptor.download(commands);
  record_barrier(api, commands);
  submit_and_wait(scope_, commands, timeout.count());
  for (const BoundDescriptor& descriptor : descriptors_) descriptor.read_back();
  return std::move(state_);
}

}  // namespace spvshrink::exec::vulkan
