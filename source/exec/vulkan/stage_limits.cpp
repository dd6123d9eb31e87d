#include "exec/vulkan/requirements.h"
#include "reflect/varyings.h"

namespace spvshrink::exec::vulkan {
namespace {

using reflect::Interface, reflect::Leaf, reflect::Varying;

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
  } else if (shader.stage == Model::TaskEXT) {
    require_feature(driver, "taskShader", "this stage");
  } else if (shader.stage == Model::MeshEXT) {
    require_feature(driver, "meshShader", "this stage");
    const VkPhysicalDeviceMeshShaderPropertiesEXT& mesh = driver.features.mesh_limits();
    side(kOut, mesh.maxMeshOutputComponents, "maxMeshOutputComponents");
    require_mode_within(shader, spv::ExecutionMode::OutputVertices, mesh.maxMeshOutputVertices,
                        "maxMeshOutputVertices");
    require_mode_within(shader, spv::ExecutionMode::OutputPrimitivesEXT, mesh.maxMeshOutputPrimitives,
                        "maxMeshOutputPrimitives");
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

}  // namespace spvshrink::exec::vulkan
