#include "exec/vulkan/execute.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "exec/vulkan/bound_resource.h"
#include "exec/vulkan/contents.h"
#include "exec/vulkan/pipeline.h"
#include "exec/vulkan/requirements.h"
#include "ir/queries.h"

namespace spvshrink::vulkan {
namespace {

// For all of a run's seeded contents together.
constexpr uint64_t kMostSeededBytes = uint64_t{256} << 20;

class Dispatch {
 public:
  Dispatch(Driver& driver, const Shader& shader, const Inputs& inputs)
      : scope_(driver), driver_(driver), api_(driver.api), shader_(shader), inputs_(inputs) {}

  Outcome run() {
    const Shader* const shaders[] = {&shader_};
    layout_ = create_layout(scope_, shaders);
    allocate_sets();
    for (const Resource& resource : shader_.resources)
      for (uint32_t element = 0; element < resource.count; ++element) bind(resource, element);
    fill_push_constants();
    submit(record(create_compute_pipeline(scope_, shader_, layout_)));
    for (size_t index = 0; index < filled_.size(); ++index) outcome_.memories[index].after = filled_[index]->contents();
    return std::move(outcome_);
  }

 private:
  void allocate_sets() {
    if (layout_.sets.empty()) return;
    std::vector<VkDescriptorPoolSize> sizes;
    for (const Resource& resource : shader_.resources) sizes.push_back({resource.kind, resource.count});
    const auto count = static_cast<uint32_t>(layout_.sets.size());
    const VkDescriptorPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                          .maxSets = count,
                                          .poolSizeCount = static_cast<uint32_t>(sizes.size()),
                                          .pPoolSizes = sizes.data()};
    const VkDescriptorSetAllocateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                           .descriptorPool = SPVSHRINK_CREATE(scope_, DescriptorPool, pool),
                                           .descriptorSetCount = count,
                                           .pSetLayouts = layout_.sets.data()};
    sets_.resize(count);
    driver_.check(api_.AllocateDescriptorSets(driver_.device, &info, sets_.data()), "vkAllocateDescriptorSets");
  }

  void bind(const Resource& resource, uint32_t element) {
    if (resource.kind == VK_DESCRIPTOR_TYPE_SAMPLER) {
      descriptors_.emplace_back(scope_, shader_, resource, Bytes());
    } else {
      Memory memory{{resource.set, resource.binding, element}, resource.name, resource.writable()};
      resource.is_block() ? fill_block(resource, memory) : fill_image(resource, memory);
      filled_.push_back(&descriptors_.emplace_back(scope_, shader_, resource, memory.before));
      outcome_.memories.push_back(std::move(memory));
    }
    descriptors_.back().write(sets_[resource.set], element);
  }

  const Bytes* given(Slot slot) const {
    auto found = inputs_.buffers.find(slot);
    if (found == inputs_.buffers.end()) found = inputs_.buffers.find({slot.set, slot.binding});
    return found != inputs_.buffers.end() ? &found->second : nullptr;
  }

  void count_seeded(uint64_t bytes) {
    seeded_bytes_ += bytes;
    if (seeded_bytes_ > kMostSeededBytes)
      unsupported(fmt::format("the shader's resources are larger than {} MiB", kMostSeededBytes >> 20));
  }

  void fill_block(const Resource& resource, Memory& memory) {
    uint64_t least = 1;
    uint64_t size = shader_.layout.buffer_size(resource.types);
    for (const ir::Id block : resource.types) {
      least = std::max(least, shader_.layout.size_of(block));
    }
    const Bytes* contents = given(memory.slot);
    if (contents != nullptr && contents->size() < least)
      fail(fmt::format("the buffer for {}:{} has {} bytes, and the shader's block needs {}", resource.set,
                       resource.binding, contents->size(), least));
    if (contents != nullptr) size = contents->size();
    if (memory.writable) require_at_most(size, driver_.limits().maxStorageBufferRange, "maxStorageBufferRange");
    if (!memory.writable) require_at_most(size, driver_.limits().maxUniformBufferRange, "maxUniformBufferRange");
    if (contents == nullptr) count_seeded(size);
    memory.scalars = shader_.layout.scalars(resource.types, size);
    memory.before = contents != nullptr ? *contents
                                        : seeded_contents(inputs_.seed, memory.slot, size, memory.scalars,
                                                          memory.writable ? Integers::Any : Integers::Small);
  }

  void fill_image(const Resource& resource, Memory& memory) {
    const ImageShape shape = image_shape(shader_.module, resource);
    const Bytes* contents = given(memory.slot);
    const size_t size = contents != nullptr ? contents->size() : shape.size();
    const size_t texel = size_t{shape.channels} * shape.channel_size;
    if (resource.is_texel_buffer() ? size == 0 || size % texel != 0 : size != shape.size())
      fail(fmt::format("the contents for {}:{} have {} bytes, and it takes {} texels of {} bytes", resource.set,
                       resource.binding, size,
                       resource.is_texel_buffer() ? "whole" : std::to_string(shape.size() / texel), texel));
    if (contents == nullptr) count_seeded(size);
    memory.scalars = shape.scalars(size);
    memory.before = contents != nullptr
                        ? *contents
                        : seeded_contents(inputs_.seed, memory.slot, size, memory.scalars, Integers::Any);
  }

  void fill_push_constants() {
    if (layout_.push_size == 0) return;
    const ir::Id blocks[] = {shader_.push_block};
    if (inputs_.push && inputs_.push->size() < shader_.layout.size_of(shader_.push_block))
      fail(fmt::format("the push constants have {} bytes, and the shader's block needs {}", inputs_.push->size(),
                       shader_.layout.size_of(shader_.push_block)));
    outcome_.push = inputs_.push ? *inputs_.push
                                 : seeded_contents(inputs_.seed, {UINT32_MAX}, layout_.push_size,
                                                   shader_.layout.scalars(blocks, layout_.push_size), Integers::Small);
    outcome_.push.resize(layout_.push_size);
  }

  void record_barrier(VkCommandBuffer commands) const {
    const VkMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                  .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                  .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    api_.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                            VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, nullptr,
                            0, nullptr);
  }

  VkCommandBuffer begin_commands() {
    const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                       .queueFamilyIndex = driver_.queue_family};
    const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = SPVSHRINK_CREATE(scope_, CommandPool, pool),
                                           .commandBufferCount = 1};
    VkCommandBuffer commands = VK_NULL_HANDLE;
    driver_.check(api_.AllocateCommandBuffers(driver_.device, &info, &commands), "vkAllocateCommandBuffers");
    const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    driver_.check(api_.BeginCommandBuffer(commands, &begin), "vkBeginCommandBuffer");
    return commands;
  }

  VkCommandBuffer record(VkPipeline pipeline) {
    VkCommandBuffer commands = begin_commands();
    for (const BoundResource& descriptor : descriptors_) descriptor.upload(commands);
    record_barrier(commands);
    api_.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    if (!sets_.empty())
      api_.CmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_.pipeline, 0,
                                 static_cast<uint32_t>(sets_.size()), sets_.data(), 0, nullptr);
    if (layout_.push_size > 0)
      api_.CmdPushConstants(commands, layout_.pipeline, shader_.stage, 0, layout_.push_size, outcome_.push.data());
    api_.CmdDispatch(commands, inputs_.groups[0], inputs_.groups[1], inputs_.groups[2]);
    record_barrier(commands);
    for (const BoundResource& descriptor : descriptors_) descriptor.download(commands);
    record_barrier(commands);
    driver_.check(api_.EndCommandBuffer(commands), "vkEndCommandBuffer");
    return commands;
  }

  void submit(VkCommandBuffer commands) {
    const VkFenceCreateInfo unsignalled{.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence fence = SPVSHRINK_CREATE(scope_, Fence, unsignalled);
    VkQueue queue = VK_NULL_HANDLE;
    api_.GetDeviceQueue(driver_.device, driver_.queue_family, 0, &queue);
    const VkSubmitInfo info{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    driver_.check(api_.QueueSubmit(queue, 1, &info, fence), "vkQueueSubmit");
    const auto nanoseconds = static_cast<uint64_t>(std::clamp(inputs_.timeout.count(), 0.0, 1e9) * 1e9);
    const VkResult result = api_.WaitForFences(driver_.device, 1, &fence, VK_TRUE, nanoseconds);
    if (result != VK_TIMEOUT) return driver_.check(result, "vkWaitForFences");
    driver_.lost = true;
    throw Refusal(Verdict::Lost, fmt::format("the shader did not finish in {} s", inputs_.timeout.count()));
  }

  Scope scope_;
  Driver& driver_;
  const Api& api_;
  const Shader& shader_;
  const Inputs& inputs_;
  Layout layout_;
  std::vector<VkDescriptorSet> sets_;
  std::deque<BoundResource> descriptors_;
  std::vector<const BoundResource*> filled_;  // One for each of the outcome's memories.
  uint64_t seeded_bytes_ = 0;
  Outcome outcome_;
};

void require_executable(const Driver& driver, const Shader& shader, const Inputs& inputs) {
  if (shader.stage != VK_SHADER_STAGE_COMPUTE_BIT)
    unsupported("only a compute shader can be executed; --compile-only builds a pipeline for this one");
  if (ir::has_capability(shader.module, spv::Capability::PhysicalStorageBufferAddresses))
    unsupported("buffer device addresses cannot be filled in; --compile-only works");
  for (const Resource& resource : shader.resources)
    if (resource.kind == VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR)
      unsupported("acceleration structures cannot be filled in; --compile-only works");
  for (size_t axis = 0; axis < inputs.groups.size(); ++axis)
    require_at_most(inputs.groups[axis], driver.limits().maxComputeWorkGroupCount[axis], "maxComputeWorkGroupCount");
}

}  // namespace

Outcome execute_compute(Driver& driver, const ir::Context& module, const Inputs& inputs) {
  require_module_support(driver, module, inputs.validate);
  const Shader shader(module, chosen_entry_point(module, inputs), inputs);
  require_executable(driver, shader, inputs);
  require_shader_support(driver, shader);
  return Dispatch(driver, shader, inputs).run();
}

}  // namespace spvshrink::vulkan
