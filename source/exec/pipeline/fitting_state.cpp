#include "exec/pipeline/fitting_state.h"

#include <algorithm>

#include "exec/pipeline/partner_stage.h"
#include "exec/pipeline/stage_set.h"
#include "exec/refusal.h"
#include "ir/queries.h"
#include "pipeline/plain.h"
#include "pipeline/state.h"
#include "reflect/varyings.h"

namespace spvshrink::exec {
namespace {

using pipeline::Json, pipeline::Kind, pipeline::plain;

// Far above any device's limits, and a bound on the work here.
constexpr uint32_t kMostAttachments = 1024;

const Shader* find_stage(Shaders shaders, Model stage) {
  const auto found = std::ranges::find(shaders, stage, &Shader::stage);
  return found != shaders.end() ? *found : nullptr;
}

Json vertex_input_for(const Shader& vertex) {
  Json state = plain("PipelineVertexInputStateCreateInfo");
  std::set<uint32_t> taken;
  for (const reflect::Varying& input : interface_of(vertex, spv::StorageClass::Input).varyings)
    for (const reflect::Leaf& leaf : input.leaves)
      if (taken.insert(leaf.location).second)
        state["attributes"].push_back({{"location", leaf.location},
                                       {"binding", 0U},
                                       {"format", vulkan_format(attribute_format(leaf))},
                                       {"offset", 16 * leaf.location}});
  if (!taken.empty()) state["bindings"].push_back(plain("VertexInputBindingDescription", {{"stride", 1024U}}));
  return state;
}

VkPrimitiveTopology topology_for(Shaders shaders) {
  if (find_stage(shaders, Model::TessellationControl) != nullptr) return VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
  const Shader* geometry = find_stage(shaders, Model::Geometry);
  constexpr std::pair<spv::ExecutionMode, VkPrimitiveTopology> kGeometryInputs[] = {
      {spv::ExecutionMode::InputPoints, VK_PRIMITIVE_TOPOLOGY_POINT_LIST},
      {spv::ExecutionMode::InputLines, VK_PRIMITIVE_TOPOLOGY_LINE_LIST},
      {spv::ExecutionMode::InputLinesAdjacency, VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY},
      {spv::ExecutionMode::InputTrianglesAdjacency, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY}};
  for (const auto& [mode, topology] : kGeometryInputs)
    if (geometry != nullptr && geometry->find_mode(mode)) return topology;
  return VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
}

// With other stages it would take further features.
bool uses_multiview(Shaders shaders) {
  const Shader& first = *shaders.front();
  return shaders.size() == 2 && first.stage == Model::Vertex &&
         (ir::has_capability(first.module, spv::Capability::MultiView) ||
          ir::has_capability(shaders.back()->module, spv::Capability::MultiView)) &&
         !interface_of(first, spv::StorageClass::Output).built_ins.contains(spv::BuiltIn::Layer);
}

VkFormat attachment_format(const ir::Instruction& scalar_type) {
  return vulkan_format(texel_format(format_for(scalar_type)).value());
}

struct ColourOutput {
  VkFormat format = VK_FORMAT_UNDEFINED;
  bool is_integer = false;
  bool has_second_source = false;
};

std::map<uint32_t, ColourOutput> colour_outputs(const Shader& fragment) {
  std::map<uint32_t, ColourOutput> outputs;
  for (const reflect::Varying& output : interface_of(fragment, spv::StorageClass::Output).varyings)
    for (const reflect::Leaf& leaf : output.leaves) {
      if (leaf.width() == 64) unsupported("a fragment shader's output has 64-bit numbers");
      require_at_most(leaf.location + 1, kMostAttachments, "maxColorAttachments");
      ColourOutput& colour = outputs
                                 .try_emplace(leaf.location, ColourOutput{attachment_format(*leaf.scalar),
                                                                          leaf.scalar->is(ir::Op::OpTypeInt)})
                                 .first->second;
      if (ir::decoration_value(fragment.module, output.variable, spv::Decoration::Index).value_or(0) == 0) continue;
      if (colour.is_integer) unsupported("integer outputs cannot be blended");
      colour = {VK_FORMAT_R16G16B16A16_SFLOAT, false, true};
    }
  return outputs;
}

Json blend_for(const ColourOutput& output) {
  if (!output.has_second_source) return plain("PipelineColorBlendAttachmentState");
  return plain("PipelineColorBlendAttachmentState", {{"blendEnable", 1U},
                                                     {"srcColorBlendFactor", VK_BLEND_FACTOR_ONE},
                                                     {"srcAlphaBlendFactor", VK_BLEND_FACTOR_ONE},
                                                     {"dstColorBlendFactor", VK_BLEND_FACTOR_SRC1_COLOR},
                                                     {"dstAlphaBlendFactor", VK_BLEND_FACTOR_SRC1_COLOR}});
}

void add_fragment_state(pipeline::Description& description, Shaders shaders, VkFormat depth_stencil, Json& state) {
  const Shader& fragment = *shaders.back();
  const std::map<uint32_t, ColourOutput> outputs = colour_outputs(fragment);
  // Every device has four samples for float attachments, but not for integer ones.
  const bool has_samples = (ir::has_capability(fragment.module, spv::Capability::SampleRateShading) ||
                            ir::has_capability(fragment.module, spv::Capability::InterpolationFunction)) &&
                           std::ranges::none_of(outputs, [](const auto& entry) { return entry.second.is_integer; });
  const uint32_t samples = has_samples ? 4 : 1;
  pipeline::Subpass subpass;
  Json blends = Json::array();
  for (const auto& [location, output] : outputs) {
    subpass.add_colour(location, output.format, samples);
    while (blends.size() < location) blends.push_back(pipeline::make("PipelineColorBlendAttachmentState"));
    blends.push_back(blend_for(output));
  }
  for (const SubpassInput& input : subpass_inputs(fragment)) {
    const ir::ImageType image(*input.type);
    subpass.add_input(input.index, attachment_format(fragment.module.definition(image.texel())),
                      image.multisampled() ? 4 : 1);
  }
  subpass.add_depth_stencil(depth_stencil, samples);
  constexpr uint32_t kTwoViews = 0b11;
  state["renderPass"] = description.add(Kind::RenderPass, subpass.render_pass(uses_multiview(shaders) ? kTwoViews : 0));
  state["multisampleState"] = plain("PipelineMultisampleStateCreateInfo", {{"rasterizationSamples", samples}});
  state["depthStencilState"] =
      plain("PipelineDepthStencilStateCreateInfo",
            {{"depthTestEnable", 1U}, {"depthWriteEnable", 1U}, {"depthCompareOp", VK_COMPARE_OP_LESS}});
  if (!blends.empty()) state["colorBlendState"] = plain("PipelineColorBlendStateCreateInfo", {{"attachments", blends}});
}

// Each shader gets a group of its own.
Json group_of(Model stage, uint32_t number) {
  const bool intersects = stage == Model::IntersectionKHR;
  const bool is_hit = stage == Model::ClosestHitKHR || stage == Model::AnyHitKHR;
  const auto number_if = [&](bool used) { return used ? number : VK_SHADER_UNUSED_KHR; };
  return {{"type", intersects ? VK_RAY_TRACING_SHADER_GROUP_TYPE_PROCEDURAL_HIT_GROUP_KHR
                   : is_hit   ? VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR
                              : VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR},
          {"generalShader", number_if(!intersects && !is_hit)},
          {"closestHitShader", number_if(stage == Model::ClosestHitKHR)},
          {"anyHitShader", number_if(stage == Model::AnyHitKHR)},
          {"intersectionShader", number_if(intersects)}};
}

}  // namespace

void add_pipeline(pipeline::Description& description, Shaders shaders, pipeline::Key layout, const Json& state,
                  size_t first_stage) {
  const Model first = shaders.front()->stage;
  const Kind kind = first == Model::GLCompute  ? Kind::Compute
                    : is_graphics_stage(first) ? Kind::Graphics
                                               : Kind::RayTracing;
  Json object = plain(pipeline::structure_of(kind, {}).name,
                      {{"layout", pipeline::handle_text(layout.name)}, {"basePipelineIndex", -1}});
  for (uint32_t at = 0; at < shaders.size(); ++at) {
    Json stage = pipeline::stage_for(*shaders[at], first_stage + at);
    if (kind == Kind::RayTracing) object["groups"].push_back(group_of(shaders[at]->stage, at));
    (kind == Kind::Compute ? object["stage"] : object["stages"].emplace_back()) = std::move(stage);
  }
  object.update(state, true);
  if (kind == Kind::Graphics) pipeline::add_missing_state(description, object);
  description.add_pipeline(kind, std::move(object));
}

void control_subgroups(Json& stage, const SubgroupControl& subgroups) {
  stage["flags"] = uint32_t{subgroups.full} * VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT |
                   uint32_t{subgroups.may_vary} * VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT;
  if (subgroups.size != 0)
    pipeline::chain(stage, "PipelineShaderStageRequiredSubgroupSizeCreateInfo",
                    {{"requiredSubgroupSize", subgroups.size}});
}

Json state_that_fits(pipeline::Description& description, Shaders shaders, VkFormat depth_stencil) {
  Json state = Json::object();
  add_fragment_state(description, shaders, depth_stencil, state);
  if (const Shader* vertex = find_stage(shaders, Model::Vertex)) {
    state["vertexInputState"] = vertex_input_for(*vertex);
    state["inputAssemblyState"] = plain("PipelineInputAssemblyStateCreateInfo", {{"topology", topology_for(shaders)}});
  }
  if (const Shader* control = find_stage(shaders, Model::TessellationControl))
    state["tessellationState"] =
        plain("PipelineTessellationStateCreateInfo", {{"patchControlPoints", control_points_for(*control)}});
  return state;
}

std::vector<SubpassInput> subpass_inputs(const Shader& shader) {
  const ir::Context& module = shader.module;
  std::vector<SubpassInput> inputs;
  for (const ir::Id variable : shader.use.variables) {
    const ir::Instruction& type = reflect::descriptor_type(module, variable);
    if (!type.is(ir::Op::OpTypeImage) || ir::ImageType(type).dim() != spv::Dim::SubpassData) continue;
    const auto first = ir::decoration_value(module, variable, spv::Decoration::InputAttachmentIndex);
    if (!first) unsupported("a subpass input has no InputAttachmentIndex");
    const uint64_t count = shader.constants.element_count(shader.pointee(variable)).value_or(1);
    require_at_most(*first + count, kMostAttachments, "maxPerStageDescriptorInputAttachments");
    const auto resource = std::ranges::find_if(
        shader.resources, [&](const Resource& each) { return std::ranges::count(each.variables, variable) > 0; });
    if (resource == shader.resources.end()) unsupported("a subpass input has no binding");
    for (uint32_t element = 0; element < count; ++element)
      inputs.push_back({*first + element, slot_of(*resource, element), &type});
  }
  return inputs;
}

VkFormat vulkan_format(const TexelFormat& format) {
  // Those of extensions would need them enabled.
  for (const pipeline::Enumerant& each :
       pipeline::structure("AttachmentDescription").find("format")->enumeration->values)
    if (each.name == format.vulkan_name() && each.providers.empty()) return static_cast<VkFormat>(each.value);
  return VK_FORMAT_UNDEFINED;
}

}  // namespace spvshrink::exec
