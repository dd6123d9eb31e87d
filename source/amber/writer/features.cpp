#include "amber/writer/features.h"

#include <algorithm>

#include "amber/vocabulary.h"
#include "exec/vulkan/driver/features.h"
#include "ir/queries.h"

namespace spvshrink::amber {
namespace {

// Those beyond Vulkan 1.0. Amber enables their extensions by itself. It has names for variable pointers too, but its
// own program ends with an error on them.
constexpr std::string_view kLaterFeatures[] = {
    "AccelerationStructureFeaturesKHR.accelerationStructure",
    "BufferDeviceAddressFeatures.bufferDeviceAddress",
    "CooperativeMatrixFeaturesKHR.cooperativeMatrix",
    "Float16Int8Features.shaderFloat16",
    "Float16Int8Features.shaderInt8",
    "RayTracingPipelineFeaturesKHR.rayTracingPipeline",
    "ShaderLongVectorFeaturesEXT.longVector",
    "ShaderSubgroupExtendedTypesFeatures.shaderSubgroupExtendedTypes",
    "Storage16BitFeatures.storageBuffer16BitAccess",
    "Storage16BitFeatures.storageInputOutput16",
    "Storage16BitFeatures.storagePushConstant16",
    "Storage16BitFeatures.uniformAndStorageBuffer16BitAccess",
    "Storage8BitFeatures.storageBuffer8BitAccess",
    "Storage8BitFeatures.storagePushConstant8",
    "Storage8BitFeatures.uniformAndStorageBuffer8BitAccess",
    "SubgroupSizeControl.computeFullSubgroups",
    "SubgroupSizeControl.subgroupSizeControl",
    "VulkanMemoryModelFeatures.vulkanMemoryModel",
    "VulkanMemoryModelFeatures.vulkanMemoryModelDeviceScope",
    "ZeroInitializeWorkgroupMemoryFeatures.shaderZeroInitializeWorkgroupMemory",
};

// Empty if Amber has none.
std::string amber_feature(std::string_view name) {
  if (exec::vulkan::is_feature_of_vulkan_1_0(name)) return std::string(name);
  for (const std::string_view feature : kLaterFeatures)
    if (feature.substr(feature.find('.') + 1) == name) return std::string(feature);
  for (const auto& [operation, bit] : kSubgroupOperationNames)
    if (bit == name) return "SubgroupSupportedOperations." + std::string(operation);
  return "";
}

}  // namespace

void Features::add_any_of(std::string_view names) {
  const std::vector<std::string_view> each = exec::vulkan::alternatives(names);
  const auto find = [&](auto is_it) { return std::find_if(each.begin(), each.end(), is_it); };
  if (find([](std::string_view name) { return name == "Vulkan 1.0" || name == "Vulkan 1.1"; }) != each.end()) return;
  if (const auto known = find([](std::string_view name) { return !amber_feature(name).empty(); });
      known != each.end()) {
    lines.insert("DEVICE_FEATURE " + amber_feature(*known));
  } else if (const auto extension =
                 find([](std::string_view name) { return name.starts_with("VK_") && !name.ends_with("_BIT"); });
             extension != each.end()) {
    lines.insert("DEVICE_EXTENSION " + std::string(*extension));
  } else if (const auto version = find([](std::string_view name) { return name.starts_with("Vulkan 1."); });
             version != each.end()) {
    vulkan_minor = std::max(vulkan_minor, static_cast<uint32_t>(version->back() - '0'));
  } else if (!each.empty() && exec::vulkan::is_feature(each.front())) {
    unnamed.emplace(each.front());
  }
}

void Features::add(const exec::Shader& shader) {
  const ir::Context& module = shader.module;
  const uint32_t spirv_minor = module.module().version >> 8 & 0xFF;
  if (spirv_minor > 3) add_any_of(spirv_minor > 5 ? "Vulkan 1.3" : "Vulkan 1.2");
  bool has_subgroups = false;
  for (const ir::Index index : module.globals()) {
    if (!module[index].is(ir::Op::OpCapability) && !module[index].is(ir::Op::OpExtension)) continue;
    const std::string_view enablers = exec::vulkan::need_of(module[index]).enablers;
    add_any_of(enablers);
    has_subgroups = has_subgroups || enablers.starts_with("VK_SUBGROUP_FEATURE");
  }
  for (const auto width :
       {spv::Capability::Int8, spv::Capability::Int16, spv::Capability::Int64, spv::Capability::Float16})
    if (has_subgroups && ir::has_capability(module, width)) add_any_of("shaderSubgroupExtendedTypes");
  if (ir::has_capability(module, spv::Capability::RayTracingKHR)) {
    add_any_of("accelerationStructure");
    add_any_of("bufferDeviceAddress");
  } else if (shader.stage != exec::Model::GLCompute &&
             std::any_of(shader.resources.begin(), shader.resources.end(),
                         [](const exec::Resource& each) { return each.writable(); })) {
    add_any_of(shader.stage == exec::Model::Fragment ? "fragmentStoresAndAtomics" : "vertexPipelineStoresAndAtomics");
  }
}

}  // namespace spvshrink::amber
