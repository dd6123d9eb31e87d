#include "exec/vulkan/draw.h"

#include "exec/pipeline/draw_state.h"
#include "exec/seeding.h"
#include "exec/vulkan/bound_resources.h"
#include "exec/vulkan/requirements.h"
#include "pipeline/plain.h"

#include <cstring>

namespace spvshrink::exec::vulkan {
namespace {

using pipeline::Json, pipeline::plain;

// The state, render pass, framebuffer and vertex buffers of a draw.
class DrawTargets {
 public:
  DrawTargets(Scope& scope, const Setup& setup, const BoundResources& resources, PipelineMaker& maker)
      : scope_(scope),
        inputs_(setup.inputs()),
        draw_(inputs_.draw.value()),
        extras_(draw_.extras.value_or(DrawExtras())),
        copies_(resources.copies()) {
    const Shader& last = *setup.shaders().back();
    state_ = state_of_draw(inputs_, last.stage == Model::Fragment);
    state_["vertexInputState"] = plain("PipelineVertexInputStateCreateInfo");
    if (!extras_.indices.empty()) add_indices(extras_);
    for (const auto& [slot, copy] : copies_) {
      if (slot.set == kAttributeSet) add_attribute(slot, copy);
      if (slot.set == kAttachmentSet && slot < kDepthSlot) add_colour(slot);
    }
    if (copies_.contains(kDepthSlot)) subpass_.add_depth_stencil(attach(kDepthSlot));
    for (const SubpassInput& input : subpass_inputs(last)) subpass_.add_input(input.index, attach(input.slot));
    state_["renderPass"] = maker.description().add(pipeline::Kind::RenderPass, subpass_.render_pass());
    pass_ = maker.builder().get<VkRenderPass>({pipeline::Kind::RenderPass, pipeline::name_in(state_["renderPass"])});
    const VkFramebufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                       .renderPass = pass_,
                                       .attachmentCount = static_cast<uint32_t>(views_.size()),
                                       .pAttachments = views_.data(),
                                       .width = inputs_.size[0],
                                       .height = inputs_.size[1],
                                       .layers = 1};
    framebuffer_ = SPVSHRINK_CREATE(scope, Framebuffer, info);
  }

  const Json& state() const { return state_; }

  void record(VkCommandBuffer commands) const {
    const Api& api = scope_.api;
    const VkRenderPassBeginInfo begin{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                      .renderPass = pass_,
                                      .framebuffer = framebuffer_,
                                      .renderArea = {{0, 0}, {inputs_.size[0], inputs_.size[1]}}};
    api.CmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
    const VkDeviceSize start = 0;
    for (uint32_t binding = 0; binding < vertex_buffers_.size(); ++binding)
      api.CmdBindVertexBuffers(commands, binding, 1, &vertex_buffers_[binding], &start);
    if (index_buffer_ == VK_NULL_HANDLE) {
      api.CmdDraw(commands, draw_.vertices, extras_.instances, draw_.first_vertex, extras_.first_instance);
    } else {
      api.CmdBindIndexBuffer(commands, index_buffer_, 0,
                             extras_.index_size == 1   ? VK_INDEX_TYPE_UINT8_EXT
                             : extras_.index_size == 2 ? VK_INDEX_TYPE_UINT16
                                                       : VK_INDEX_TYPE_UINT32);
      api.CmdDrawIndexed(commands, static_cast<uint32_t>(extras_.indices.size()), extras_.instances, 0,
                         static_cast<int32_t>(draw_.first_vertex), extras_.first_instance);
    }
    api.CmdEndRenderPass(commands);
  }

 private:
  void add_indices(const DrawExtras& extras) {
    if (extras.index_size == 1) require_feature(scope_.driver, "indexTypeUint8", "an index of 8 bits");
    require_at_most(std::ranges::max(extras.indices), scope_.driver.limits().maxDrawIndexedIndexValue,
                    "maxDrawIndexedIndexValue");
    const HostBuffer buffer =
        create_host_buffer(scope_, extras.indices.size() * extras.index_size, VK_BUFFER_USAGE_INDEX_BUFFER_BIT);
    for (size_t at = 0; at < extras.indices.size(); ++at)
      std::memcpy(buffer.start + at * extras.index_size, &extras.indices[at], extras.index_size);
    index_buffer_ = buffer.handle;
  }

  void add_attribute(Slot slot, const DeviceCopy& copy) {
    const size_t binding = vertex_buffers_.size();
    vertex_buffers_.push_back(copy.range().buffer);
    Json& state = state_["vertexInputState"];
    state["bindings"].push_back(
        plain("VertexInputBindingDescription", {{"binding", binding},
                                                {"stride", inputs_.images.at(slot).format.size()},
                                                {"inputRate", int{extras_.is_per_instance(slot.binding)}}}));
    state["attributes"].push_back(plain("VertexInputAttributeDescription",
                                        {{"location", slot.binding}, {"binding", binding}, {"format", copy.format()}}));
  }

  VkFormat attach(Slot slot) {
    const DeviceCopy& copy = copies_.at(slot);
    views_.push_back(copy.image_view());
    return copy.format();
  }

  void add_colour(Slot slot) {
    const uint32_t location = slot.binding;
    require_at_most(uint64_t{location} + 1, scope_.driver.limits().maxColorAttachments, "maxColorAttachments");
    subpass_.add_colour(location, attach(slot));
  }

  Scope& scope_;
  const Inputs& inputs_;
  const Draw& draw_;
  DrawExtras extras_;
  const std::map<Slot, DeviceCopy>& copies_;
  Json state_;
  pipeline::Subpass subpass_;
  std::vector<VkImageView> views_;
  std::vector<VkBuffer> vertex_buffers_;
  VkBuffer index_buffer_ = VK_NULL_HANDLE;
  VkRenderPass pass_ = VK_NULL_HANDLE;
  VkFramebuffer framebuffer_ = VK_NULL_HANDLE;
};

}  // namespace

Outcome draw(Driver& driver, const Setup& setup) {
  const Inputs& inputs = setup.inputs();
  if (!driver.queue_draws) unsupported("the device cannot draw");
  require_at_most(inputs.size[0], driver.limits().maxFramebufferWidth, "maxFramebufferWidth");
  require_at_most(inputs.size[1], driver.limits().maxFramebufferHeight, "maxFramebufferHeight");
  for (const Shader* shader : setup.shaders()) {
    require_shader_support(driver, *shader);
    require_stage_limits(driver, *shader);
  }

  Scope scope(driver);
  PipelineMaker maker(scope, setup.shaders());
  BoundResources resources(scope, maker.layout(), inputs, initial_state(setup.shaders(), inputs));
  for (const Shader* shader : setup.shaders()) resources.require_access_without_format(*shader);
  const DrawTargets targets(scope, setup, resources, maker);
  VkPipeline pipeline = maker.create(targets.state());
  return std::move(resources).run(VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline,
                                  [&](VkCommandBuffer commands) { targets.record(commands); });
}

}  // namespace spvshrink::exec::vulkan
