#include "exec/vulkan/render_pass.h"

#include <algorithm>

#include "exec/vulkan/requirements.h"
#include "ir/queries.h"
#include "reflect/varyings.h"

namespace spvshrink::exec::vulkan {
namespace {

using reflect::Interface, reflect::Leaf, reflect::Varying;

constexpr VkAttachmentReference kUnusedAttachment{VK_ATTACHMENT_UNUSED, VK_IMAGE_LAYOUT_GENERAL};
constexpr uint32_t kMostInputAttachments = 1024;

class SubpassBuilder {
 public:
  SubpassBuilder(Scope& scope, const Shader& fragment) : scope_(scope), shader_(fragment), module_(fragment.module) {}

  RenderPass build(bool multiview) {
    const Interface outputs = interface_of(shader_, spv::StorageClass::Output);
    choose_samples(outputs);
    for (const Varying& output : outputs.varyings) add_colours(output);
    for (const ir::Id variable : shader_.use.variables) add_inputs(variable);
    const VkAttachmentReference depth = attach(depth_stencil_format(), pass_.samples);
    const VkSubpassDescription subpass{.inputAttachmentCount = static_cast<uint32_t>(inputs_.size()),
                                       .pInputAttachments = inputs_.data(),
                                       .colorAttachmentCount = static_cast<uint32_t>(colours_.size()),
                                       .pColorAttachments = colours_.data(),
                                       .pDepthStencilAttachment = &depth};
    const uint32_t two_views = 0b11;
    const VkRenderPassMultiviewCreateInfo views{
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO, .subpassCount = 1, .pViewMasks = &two_views};
    const VkRenderPassCreateInfo info{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                      .pNext = multiview ? &views : nullptr,
                                      .attachmentCount = static_cast<uint32_t>(attachments_.size()),
                                      .pAttachments = attachments_.data(),
                                      .subpassCount = 1,
                                      .pSubpasses = &subpass};
    pass_.handle = SPVSHRINK_CREATE(scope_, RenderPass, info);
    return std::move(pass_);
  }

 private:
  // Every device has four samples for float attachments, but not for integer ones.
  void choose_samples(const Interface& outputs) {
    if (!ir::has_capability(module_, spv::Capability::SampleRateShading) &&
        !ir::has_capability(module_, spv::Capability::InterpolationFunction))
      return;
    for (const Varying& output : outputs.varyings)
      for (const Leaf& leaf : output.leaves)
        if (leaf.scalar->is(ir::Op::OpTypeInt)) return;
    pass_.samples = VK_SAMPLE_COUNT_4_BIT;
  }

  VkAttachmentReference attach(VkFormat format, VkSampleCountFlagBits samples) {
    attachments_.push_back({.format = format,
                            .samples = samples,
                            .initialLayout = VK_IMAGE_LAYOUT_GENERAL,
                            .finalLayout = VK_IMAGE_LAYOUT_GENERAL});
    return {static_cast<uint32_t>(attachments_.size() - 1), VK_IMAGE_LAYOUT_GENERAL};
  }

  bool offers(VkFormat format, VkFormatFeatureFlags feature) const {
    return (scope_.driver.format_properties(format).optimalTilingFeatures & feature) != 0;
  }

  VkFormat depth_stencil_format() const {
    const bool has_float = offers(VK_FORMAT_D32_SFLOAT_S8_UINT, VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT);
    return has_float ? VK_FORMAT_D32_SFLOAT_S8_UINT : VK_FORMAT_D24_UNORM_S8_UINT;
  }

  void add_colours(const Varying& output) {
    const uint32_t index = ir::decoration_value(module_, output.variable, spv::Decoration::Index).value_or(0);
    for (const Leaf& leaf : output.leaves) {
      if (leaf.width() == 64) unsupported("a fragment shader's output has 64-bit numbers");
      require_at_most(leaf.location + 1, scope_.driver.limits().maxColorAttachments, "maxColorAttachments");
      colours_.resize(std::max<size_t>(colours_.size(), leaf.location + 1), kUnusedAttachment);
      pass_.blending.resize(colours_.size());
      if (colours_[leaf.location].attachment == VK_ATTACHMENT_UNUSED)
        colours_[leaf.location] = attach(vulkan_format(format_for(*leaf.scalar)), pass_.samples);
      pass_.blending[leaf.location].colorWriteMask = 0xF;
      if (index != 0) blend_second_source(leaf.location);
    }
    if (has_second_source_)
      require_at_most(colours_.size(), scope_.driver.limits().maxFragmentDualSrcAttachments,
                      "maxFragmentDualSrcAttachments");
    if (colours_.size() > 1) require_feature(scope_.driver, "independentBlend", "more than one output");
  }

  void blend_second_source(uint32_t location) {
    require_feature(scope_.driver, "dualSrcBlend", "an output with an Index");
    VkFormat& format = attachments_[colours_[location].attachment].format;
    if (format == VK_FORMAT_R32G32B32A32_SFLOAT) format = VK_FORMAT_R16G16B16A16_SFLOAT;
    if (!offers(format, VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT)) unsupported("integer outputs cannot be blended");
    has_second_source_ = true;
    VkPipelineColorBlendAttachmentState& blend = pass_.blending[location];
    blend.blendEnable = VK_TRUE;
    blend.srcColorBlendFactor = blend.srcAlphaBlendFactor = VK_BLEND_FACTOR_ONE;
    blend.dstColorBlendFactor = blend.dstAlphaBlendFactor = VK_BLEND_FACTOR_SRC1_COLOR;
  }

  void add_inputs(ir::Id variable) {
    const ir::Instruction& type = reflect::descriptor_type(module_, variable);
    const ir::ImageType image(type);
    if (!type.is(ir::Op::OpTypeImage) || image.dim() != spv::Dim::SubpassData) return;
    const auto first = ir::decoration_value(module_, variable, spv::Decoration::InputAttachmentIndex);
    if (!first) unsupported("a subpass input has no InputAttachmentIndex");
    const uint64_t end = *first + shader_.constants.element_count(shader_.pointee(variable)).value_or(1);
    require_at_most(end, std::min(scope_.driver.limits().maxPerStageDescriptorInputAttachments, kMostInputAttachments),
                    "maxPerStageDescriptorInputAttachments");
    inputs_.resize(std::max<size_t>(inputs_.size(), end), kUnusedAttachment);
    for (uint64_t index = *first; index < end; ++index)
      inputs_[index] = attach(vulkan_format(format_for(module_.definition(image.texel()))),
                              image.multisampled() ? VK_SAMPLE_COUNT_4_BIT : VK_SAMPLE_COUNT_1_BIT);
  }

  Scope& scope_;
  const Shader& shader_;
  const ir::Context& module_;
  RenderPass pass_;
  std::vector<VkAttachmentDescription> attachments_;
  std::vector<VkAttachmentReference> colours_;
  std::vector<VkAttachmentReference> inputs_;
  bool has_second_source_ = false;
};

}  // namespace

RenderPass create_render_pass(Scope& scope, const Shader& fragment, bool multiview) {
  return SubpassBuilder(scope, fragment).build(multiview);
}

}  // namespace spvshrink::exec::vulkan
