#include "exec/vulkan/draw.h"

#include "exec/seeding.h"
#include "exec/vulkan/bound_resources.h"
#include "exec/vulkan/graphics.h"
#include "exec/vulkan/requirements.h"

namespace spvshrink::exec::vulkan {
namespace {

// The render pass, framebuffer and vertex buffers of a draw.
class DrawTargets {
 public:
  DrawTargets(Scope& scope, const Setup& setup, const BoundResources& resources)
      : scope_(scope), inputs_(setup.inputs()), draw_(inputs_.draw.value()), copies_(resources.copies()) {
    state_.extent = {inputs_.size[0], inputs_.size[1]};
    state_.topology = draw_.is_strip ? VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP : VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
    state_.depth = draw_.depth;
    const Shader& last = *setup.shaders().back();
    state_.rasterizes = last.stage == Model::Fragment;
    for (const auto& [slot, copy] : copies_) {
      if (slot.set == kAttributeSet) add_attribute(slot, copy);
      if (slot.set == kAttachmentSet && slot != kDepthSlot) add_colour(slot);
    }
    if (subpass_.colours.size() > 1) require_feature(scope.driver, "independentBlend", "more than one output");
    if (draw_.depth && draw_.depth->clamps) require_feature(scope.driver, "depthClamp", "a written depth");
    if (copies_.contains(kDepthSlot)) subpass_.depth = attach(kDepthSlot);
    for (const SubpassInput& input : subpass_inputs(scope.driver, last))
      place(subpass_.inputs, input.index, attach(input.slot));
    state_.pass.handle = subpass_.create(scope, false);

    const VkFramebufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                       .renderPass = state_.pass.handle,
                                       .attachmentCount = static_cast<uint32_t>(views_.size()),
                                       .pAttachments = views_.data(),
                                       .width = state_.extent.width,
                                       .height = state_.extent.height,
                                       .layers = 1};
    framebuffer_ = SPVSHRINK_CREATE(scope, Framebuffer, info);
  }

  const FixedState& state() const { return state_; }

  void record(VkCommandBuffer commands) const {
    const Api& api = scope_.api;
    const VkRenderPassBeginInfo begin{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                      .renderPass = state_.pass.handle,
                                      .framebuffer = framebuffer_,
                                      .renderArea = {{0, 0}, state_.extent}};
    api.CmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
    const VkDeviceSize start = 0;
    for (uint32_t binding = 0; binding < vertex_buffers_.size(); ++binding)
      api.CmdBindVertexBuffers(commands, binding, 1, &vertex_buffers_[binding], &start);
    api.CmdDraw(commands, draw_.vertices, 1, draw_.first_vertex, 0);
    api.CmdEndRenderPass(commands);
  }

 private:
  void add_attribute(Slot slot, const DeviceCopy& copy) {
    const auto binding = static_cast<uint32_t>(vertex_buffers_.size());
    const VkPhysicalDeviceLimits& limits = scope_.driver.limits();
    require_at_most(uint64_t{slot.binding} + 1, limits.maxVertexInputAttributes, "maxVertexInputAttributes");
    require_at_most(binding + 1, limits.maxVertexInputBindings, "maxVertexInputBindings");
    vertex_buffers_.push_back(copy.range().buffer);
    state_.vertex_buffers.push_back(
        {binding, static_cast<uint32_t>(inputs_.images.at(slot).format.size()), VK_VERTEX_INPUT_RATE_VERTEX});
    state_.attributes.push_back({slot.binding, binding, copy.format(), 0});
  }

  VkAttachmentReference attach(Slot slot) {
    const DeviceCopy& copy = copies_.at(slot);
    views_.push_back(copy.image_view());
    return subpass_.attach(copy.format(), VK_SAMPLE_COUNT_1_BIT);
  }

  void add_colour(Slot slot) {
    const uint32_t location = slot.binding;
    require_at_most(uint64_t{location} + 1, scope_.driver.limits().maxColorAttachments, "maxColorAttachments");
    place(subpass_.colours, location, attach(slot));
    state_.pass.blending.resize(subpass_.colours.size());
    state_.pass.blending[location].colorWriteMask =
        draw_.write_masks.contains(location) ? draw_.write_masks.at(location) : 0xF;
  }

  Scope& scope_;
  const Inputs& inputs_;
  const Draw& draw_;
  const std::map<Slot, DeviceCopy>& copies_;
  FixedState state_;
  Subpass subpass_;
  std::vector<VkImageView> views_;
  std::vector<VkBuffer> vertex_buffers_;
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
  const Layout layout = create_layout(scope, setup.shaders());
  BoundResources resources(scope, layout, inputs, initial_state(setup.shaders(), inputs));
  const DrawTargets targets(scope, setup, resources);
  VkPipeline pipeline = create_graphics_pipeline(scope, setup.shaders(), layout, targets.state());
  return std::move(resources).run(VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline,
                                  [&](VkCommandBuffer commands) { targets.record(commands); });
}

}  // namespace spvshrink::exec::vulkan
