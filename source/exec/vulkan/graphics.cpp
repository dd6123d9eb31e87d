#include "exec/vulkan/graphics.h"

#include <algorithm>
#include <deque>

#include "exec/partner_stage.h"
#include "exec/vulkan/pipeline.h"
#include "exec/vulkan/render_pass.h"
#include "ir/queries.h"
#include "reflect/varyings.h"

namespace spvshrink::exec::vulkan {
namespace {

using reflect::Interface, reflect::Leaf, reflect::Varying;

VkFormat attribute_format(const Leaf& leaf) {
  if (leaf.width() != 64) return vulkan_format(format_for(*leaf.scalar));
  // For each number of channels there are an unsigned, a signed and a float format, in this order.
  const uint32_t kind = leaf.scalar->is(ir::Op::OpTypeFloat) ? 2 : ir::NumberType(*leaf.scalar).is_signed() ? 1 : 0;
  return static_cast<VkFormat>(VK_FORMAT_R64_UINT + 3 * (leaf.count - 1) + kind);
}

std::vector<VkVertexInputAttributeDescription> vertex_attributes(const Driver& driver, const Shader& vertex) {
  std::vector<VkVertexInputAttributeDescription> attributes;
  for (const Varying& input : interface_of(vertex, spv::StorageClass::Input).varyings) {
    for (const Leaf& leaf : input.leaves) {
      const auto shares_location = [&](const auto& attribute) { return attribute.location == leaf.location; };
      if (std::any_of(attributes.begin(), attributes.end(), shares_location)) continue;
      const VkFormat format = attribute_format(leaf);
      if ((driver.format_properties(format).bufferFeatures & VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT) == 0)
        unsupported("the device has no vertex format for the input at location " + std::to_string(leaf.location));
      attributes.push_back({leaf.location, 0, format, 16 * leaf.location});
    }
  }
  return attributes;
}

VkPrimitiveTopology topology_for(const GraphicsStages& stages) {
  if (stages[kControl] != nullptr) return VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
  constexpr std::pair<spv::ExecutionMode, VkPrimitiveTopology> kGeometryInputs[] = {
      {spv::ExecutionMode::InputPoints, VK_PRIMITIVE_TOPOLOGY_POINT_LIST},
      {spv::ExecutionMode::InputLines, VK_PRIMITIVE_TOPOLOGY_LINE_LIST},
      {spv::ExecutionMode::InputLinesAdjacency, VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY},
      {spv::ExecutionMode::InputTrianglesAdjacency, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY}};
  for (const auto& [mode, topology] : kGeometryInputs)
    if (stages[kGeometry] != nullptr && stages[kGeometry]->find_mode(mode)) return topology;
  return VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
}

// With other stages it would take further features.
bool uses_multiview(const GraphicsStages& stages) {
  return stages[kControl] == nullptr && stages[kGeometry] == nullptr &&
         (ir::has_capability(stages[kVertex]->module, spv::Capability::MultiView) ||
          ir::has_capability(stages[kFragment]->module, spv::Capability::MultiView)) &&
         !interface_of(*stages[kVertex], spv::StorageClass::Output).built_ins.contains(spv::BuiltIn::Layer);
}

void require_side_limits(const Driver& driver, const Shader& shader, spv::StorageClass side, uint32_t components,
                         const char* limit_name) {
  const Interface interface = interface_of(shader, side);
  require_at_most(uint64_t{4} * interface.locations, components, limit_name);
  for (const Varying& varying : interface.varyings)
    for (const Leaf& leaf : varying.leaves)
      if (varying.patch) require_at_most(uint64_t{4} * (leaf.location + 1), components, limit_name);
  const auto length = [&](spv::BuiltIn kind) -> uint64_t {
    return interface.built_ins.contains(kind) ? interface.built_ins.at(kind) : 0;
  };
  require_at_most(length(spv::BuiltIn::ClipDistance), driver.limits().maxClipDistances, "maxClipDistances");
  require_at_most(length(spv::BuiltIn::CullDistance), driver.limits().maxCullDistances, "maxCullDistances");
  require_at_most(length(spv::BuiltIn::SampleMask), driver.limits().maxSampleMaskWords, "maxSampleMaskWords");
}

void require_mode_within(const Shader& shader, spv::ExecutionMode kind, uint32_t limit, const char* limit_name) {
  const std::optional<uint32_t> value = shader.find_mode(kind);
  if (!value) return;
  if (*value == 0) unsupported(std::string("an execution mode that ") + limit_name + " bounds is zero");
  require_at_most(*value, limit, limit_name);
}

}  // namespace

void require_stage_limits(const Driver& driver, const Shader& shader) {
  const VkPhysicalDeviceLimits& limits = driver.limits();
#define SPVSHRINK_LIMIT(name) limits.name, #name
  const auto side = [&](spv::StorageClass storage, uint32_t components, const char* name) {
    require_side_limits(driver, shader, storage, components, name);
  };
  constexpr spv::StorageClass kIn = spv::StorageClass::Input;
  constexpr spv::StorageClass kOut = spv::StorageClass::Output;
  if (shader.stage == Model::Vertex) {
    require_at_most(interface_of(shader, kIn).locations, SPVSHRINK_LIMIT(maxVertexInputAttributes));
    side(kOut, SPVSHRINK_LIMIT(maxVertexOutputComponents));
  } else if (shader.stage == Model::Fragment) {
    side(kIn, SPVSHRINK_LIMIT(maxFragmentInputComponents));
  } else if (shader.stage == Model::Geometry) {
    side(kIn, SPVSHRINK_LIMIT(maxGeometryInputComponents));
    side(kOut, SPVSHRINK_LIMIT(maxGeometryOutputComponents));
    require_mode_within(shader, spv::ExecutionMode::OutputVertices, SPVSHRINK_LIMIT(maxGeometryOutputVertices));
    require_mode_within(shader, spv::ExecutionMode::Invocations, SPVSHRINK_LIMIT(maxGeometryShaderInvocations));
    if (!shader.find_mode(spv::ExecutionMode::OutputVertices))
      unsupported("the geometry shader has no OutputVertices mode, which Vulkan requires");
  } else {
    const bool is_control = shader.stage == Model::TessellationControl;
    if (is_control) side(kIn, SPVSHRINK_LIMIT(maxTessellationControlPerVertexInputComponents));
    if (is_control) side(kOut, SPVSHRINK_LIMIT(maxTessellationControlPerVertexOutputComponents));
    if (!is_control) side(kIn, SPVSHRINK_LIMIT(maxTessellationEvaluationInputComponents));
    if (!is_control) side(kOut, SPVSHRINK_LIMIT(maxTessellationEvaluationOutputComponents));
    require_mode_within(shader, spv::ExecutionMode::OutputVertices, SPVSHRINK_LIMIT(maxTessellationPatchSize));
  }
#undef SPVSHRINK_LIMIT
}

void create_graphics_pipeline(Scope& scope, const GraphicsStages& stages) {
  std::vector<const Shader*> shaders;
  std::copy_if(stages.begin(), stages.end(), std::back_inserter(shaders), [](auto* stage) { return stage != nullptr; });
  const Layout layout = create_layout(scope, shaders);
  const RenderPass pass = create_render_pass(scope, *stages[kFragment], uses_multiview(stages));
  const auto attributes = vertex_attributes(scope.driver, *stages[kVertex]);
  std::deque<StageModule> modules;
  std::vector<VkPipelineShaderStageCreateInfo> infos;
  infos.reserve(shaders.size());
  for (const Shader* shader : shaders) infos.push_back(modules.emplace_back(scope, *shader).info());

  const VkVertexInputBindingDescription vertex_buffer{0, 1024, VK_VERTEX_INPUT_RATE_VERTEX};
  const VkPipelineVertexInputStateCreateInfo vertices{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
      .vertexBindingDescriptionCount = attributes.empty() ? 0U : 1U,
      .pVertexBindingDescriptions = &vertex_buffer,
      .vertexAttributeDescriptionCount = static_cast<uint32_t>(attributes.size()),
      .pVertexAttributeDescriptions = attributes.data()};
  const VkPipelineInputAssemblyStateCreateInfo assembly{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO, .topology = topology_for(stages)};
  const VkPipelineTessellationStateCreateInfo patches{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO,
      .patchControlPoints = stages[kControl] != nullptr ? control_points_for(*stages[kControl]) : 0};
  const VkViewport viewport{0, 0, 64, 64, 0, 1};
  const VkRect2D scissor{{0, 0}, {64, 64}};
  const VkPipelineViewportStateCreateInfo view{
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &viewport, 1, &scissor};
  const VkPipelineRasterizationStateCreateInfo raster{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples{.sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                     .rasterizationSamples = pass.samples};
  const VkPipelineDepthStencilStateCreateInfo depth{.sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
                                                    .depthTestEnable = VK_TRUE,
                                                    .depthWriteEnable = VK_TRUE,
                                                    .depthCompareOp = VK_COMPARE_OP_LESS};
  const VkPipelineColorBlendStateCreateInfo blend{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                  .attachmentCount = static_cast<uint32_t>(pass.blending.size()),
                                                  .pAttachments = pass.blending.data()};
  const VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                          .stageCount = static_cast<uint32_t>(infos.size()),
                                          .pStages = infos.data(),
                                          .pVertexInputState = &vertices,
                                          .pInputAssemblyState = &assembly,
                                          .pTessellationState = stages[kControl] != nullptr ? &patches : nullptr,
                                          .pViewportState = &view,
                                          .pRasterizationState = &raster,
                                          .pMultisampleState = &samples,
                                          .pDepthStencilState = &depth,
                                          .pColorBlendState = &blend,
                                          .layout = layout.pipeline,
                                          .renderPass = pass.handle};
  VkPipeline pipeline = VK_NULL_HANDLE;
  scope.driver.check(
      scope.api.CreateGraphicsPipelines(scope.driver.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
      "vkCreateGraphicsPipelines");
  scope.own(pipeline, scope.api.DestroyPipeline);
}

}  // namespace spvshrink::exec::vulkan
