#include "exec/vulkan/render_pass.h"

#include <algorithm>

#include "exec/vulkan/requirements.h"
#include "ir/queries.h"
#include "reflect/varyings.h"

namespace spvshrink::exec::vulkan {
namespace {

using reflect::Interface, reflect::Leaf, reflect::Varying;

constexpr uint32_t kMostInputAttachments = 1024;

VkFormat format_of(const ir::Instruction& scalar_type) {
  return vulkan_format(texel_format(format_for(scalar_type)).value());
}

class SubpassBuilder {
 public:
  SubpassBuilder(Scope& scope, const Shader& fragment) : scope_(scope), shader_(fragment), module_(fragment.module) {}

  RenderPass build(bool multiview) {
    const Interface outputs = interface_of(shader_, spv::StorageClass::Output);
    choose_samples(outputs);
    for (const Varying& output : outputs.varyings) add_colours(output);
    for (const SubpassInput& input : subpass_inputs(scope_.driver, shader_)) {
      const ir::ImageType image(*input.type);
      place(subpass_.inputs, input.index,
            subpass_.attach(format_of(module_.definition(image.texel())),
                            image.multisampled() ? VK_SAMPLE_COUNT_4_BIT : VK_SAMPLE_COUNT_1_BIT));
    }
    subpass_.depth = subpass_.attach(depth_stencil_format(), pass_.samples);
    pass_.handle = subpass_.create(scope_, multiview);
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
      subpass_.colours.resize(std::max<size_t>(subpass_.colours.size(), leaf.location + 1), kUnusedAttachment);
      pass_.blending.resize(subpass_.colours.size());
      if (subpass_.colours[leaf.location].attachment == VK_ATTACHMENT_UNUSED)
        subpass_.colours[leaf.location] = subpass_.attach(format_of(*leaf.scalar), pass_.samples);
      pass_.blending[leaf.location].colorWriteMask = 0xF;
      if (index != 0) blend_second_source(leaf.location);
    }
    if (has_second_source_)
      require_at_most(subpass_.colours.size(), scope_.driver.limits().maxFragmentDualSrcAttachments,
                      "maxFragmentDualSrcAttachments");
    if (subpass_.colours.size() > 1) require_feature(scope_.driver, "independentBlend", "more than one output");
  }

  void blend_second_source(uint32_t location) {
    require_feature(scope_.driver, "dualSrcBlend", "an output with an Index");
    VkFormat& format = subpass_.attachments[subpass_.colours[location].attachment].format;
    if (format == VK_FORMAT_R32G32B32A32_SFLOAT) format = VK_FORMAT_R16G16B16A16_SFLOAT;
    if (!offers(format, VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT)) unsupported("integer outputs cannot be blended");
    has_second_source_ = true;
    VkPipelineColorBlendAttachmentState& blend = pass_.blending[location];
    blend.blendEnable = VK_TRUE;
    blend.srcColorBlendFactor = blend.srcAlphaBlendFactor = VK_BLEND_FACTOR_ONE;
    blend.dstColorBlendFactor = blend.dstAlphaBlendFactor = VK_BLEND_FACTOR_SRC1_COLOR;
  }

  Scope& scope_;
  const Shader& shader_;
  const ir::Context& module_;
  RenderPass pass_;
  Subpass subpass_;
  bool has_second_source_ = false;
};

}  // namespace

VkAttachmentReference Subpass::attach(VkFormat format, VkSampleCountFlagBits samples) {
  attachments.push_back({.format = format,
                         .samples = samples,
                         .initialLayout = VK_IMAGE_LAYOUT_GENERAL,
                         .finalLayout = VK_IMAGE_LAYOUT_GENERAL});
  return {static_cast<uint32_t>(attachments.size() - 1), VK_IMAGE_LAYOUT_GENERAL};
}

VkRenderPass Subpass::create(Scope& scope, bool multiview) const {
  const VkSubpassDescription subpass{
      .inputAttachmentCount = static_cast<uint32_t>(inputs.size()),
      .pInputAttachments = inputs.data(),
      .colorAttachmentCount = static_cast<uint32_t>(colours.size()),
      .pColorAttachments = colours.data(),
      .pDepthStencilAttachment = depth.attachment != VK_ATTACHMENT_UNUSED ? &depth : nullptr};
  const uint32_t two_views = 0b11;
  const VkRenderPassMultiviewCreateInfo views{
      .sType = VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO, .subpassCount = 1, .pViewMasks = &two_views};
  const VkRenderPassCreateInfo info{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                    .pNext = multiview ? &views : nullptr,
                                    .attachmentCount = static_cast<uint32_t>(attachments.size()),
                                    .pAttachments = attachments.data(),
                                    .subpassCount = 1,
                                    .pSubpasses = &subpass};
  return SPVSHRINK_CREATE(scope, RenderPass, info);
}

void place(std::vector<VkAttachmentReference>& references, uint32_t index, VkAttachmentReference reference) {
  references.resize(std::max<size_t>(references.size(), index + 1), kUnusedAttachment);
  references[index] = reference;
}

std::vector<SubpassInput> subpass_inputs(const Driver& driver, const Shader& shader) {
  const ir::Context& module = shader.module;
  std::vector<SubpassInput> inputs;
  for (const ir::Id variable : shader.use.variables) {
    const ir::Instruction& type = reflect::descriptor_type(module, variable);
    if (!type.is(ir::Op::OpTypeImage) || ir::ImageType(type).dim() != spv::Dim::SubpassData) continue;
    const auto first = ir::decoration_value(module, variable, spv::Decoration::InputAttachmentIndex);
    if (!first) unsupported("a subpass input has no InputAttachmentIndex");
    const uint64_t count = shader.constants.element_count(shader.pointee(variable)).value_or(1);
    require_at_most(*first + count,
                    std::min(driver.limits().maxPerStageDescriptorInputAttachments, kMostInputAttachments),
                    "maxPerStageDescriptorInputAttachments");
    const reflect::Binding bound = reflect::binding_of(module, variable).value_or(reflect::Binding());
    for (uint32_t element = 0; element < count; ++element)
      inputs.push_back({*first + element, {bound.set, bound.binding, element}, &type});
  }
  return inputs;
}

RenderPass create_render_pass(Scope& scope, const Shader& fragment, bool multiview) {
  return SubpassBuilder(scope, fragment).build(multiview);
}

}  // namespace spvshrink::exec::vulkan
