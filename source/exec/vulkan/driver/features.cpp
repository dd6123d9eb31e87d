#include "exec/vulkan/driver/features.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "ir/views.h"
#include "support/foreign_text.h"

namespace spvshrink::exec::vulkan {
namespace {

struct CapabilityRow {
  uint32_t value;
  std::string_view name;
  std::string_view enablers;
};

struct FeatureRow {
  VkStructureType structure;
  std::string_view providers;
  size_t index;  // Among the structure's flags.
  std::string_view name;
  bool is_for_shaders;
};

struct ExtensionRow {
  std::string_view name;
  std::string_view core_version;
  bool is_for_shaders;
};

using Relation = std::pair<std::string_view, std::string_view>;
using SubgroupRow = std::pair<VkSubgroupFeatureFlags, std::string_view>;
using PropertyRow = std::pair<VkBool32 VkPhysicalDeviceVulkan12Properties::*, std::string_view>;

#include "exec/vulkan/driver/registry.inc"

}  // namespace

void Features::query(const Api& api, VkPhysicalDevice physical, uint32_t version,
                     const std::optional<Application>& recorded) {
  is_for_state_ = recorded.has_value();
  for (uint32_t minor = 0; minor <= VK_API_VERSION_MINOR(version); ++minor)
    names_.insert("Vulkan 1." + std::to_string(minor));
  // Many of the extensions depend on others that Vulkan 1.2 includes.
  if (has("Vulkan 1.2")) query_extensions(api, physical);
  query_features(api, physical);
  enable_robust_access({});
  if (recorded) enable_as_recorded(*recorded);
  // Only now, since their structures may not be enabled beside those of the version.
  for (const auto& [name, core_version] : kPromotions)
    if (has(core_version)) names_.emplace(name);
  query_properties(api, physical);
}

bool Features::has(std::string_view names) const {
  return std::ranges::any_of(alternatives(names), [&](std::string_view name) { return names_.contains(name); });
}

bool Features::enable(std::string_view name, bool wanted) {
  const VkBool32 flag = wanted && has(name) ? VK_TRUE : VK_FALSE;
  bool has_changed = false;
  for (const FeatureRow& feature : kFeatures) {
    if (feature.name != name) continue;
    for (Structure& structure : enabled_) {
      if (structure.type != feature.structure) continue;
      has_changed |= structure.flags[feature.index] != flag;
      structure.flags[feature.index] = flag;
    }
  }
  return has_changed;
}

bool Features::enable_late_point_size(bool wanted) { return enable("shaderTessellationAndGeometryPointSize", wanted); }

bool Features::enable_robust_access(const Guarantees& wanted) {
  bool has_changed = enable("robustBufferAccess", wanted.buffers != Robustness::None);
  has_changed |= enable("robustBufferAccess2", wanted.buffers == Robustness::Zeros);
  has_changed |= enable("robustImageAccess", wanted.images != Robustness::None);
  has_changed |= enable("robustImageAccess2", wanted.images == Robustness::Zeros);
  return has_changed;
}

void Features::enable_as_recorded(const Application& application) {
  constexpr std::string_view kRecorded[] = {"robustBufferAccess",
                                            "robustBufferAccess2",
                                            "robustImageAccess",
                                            "robustImageAccess2",
                                            "nullDescriptor",
                                            "attachmentFragmentShadingRate",
                                            "fragmentShadingRateEnums",
                                            "supersampleFragmentShadingRates",
                                            "noInvocationFragmentShadingRates",
                                            "multiviewMeshShader",
                                            "primitiveFragmentShadingRateMeshShader",
                                            "meshShaderQueries",
                                            "descriptorBuffer",
                                            "descriptorBufferImageLayoutIgnored",
                                            "descriptorBufferPushDescriptors",
                                            "shaderObject",
                                            "primitivesGeneratedQuery",
                                            "primitivesGeneratedQueryWithRasterizerDiscard",
                                            "primitivesGeneratedQueryWithNonZeroStreams",
                                            "image2DViewOf3D",
                                            "sampler2DViewOf3D",
                                            "pipelineRobustness",
                                            "maintenance8"};
  for (const std::string_view name : kRecorded) enable(name, application.features.contains(name));
  // Vulkan does not allow the two together.
  constexpr std::string_view kFragmentMask = "VK_AMD_shader_fragment_mask";
  if (application.features.contains("descriptorBuffer")) {
    std::erase(extensions_, kFragmentMask);
    names_.erase(std::string(kFragmentMask));
  }
}

void Features::query_extensions(const Api& api, VkPhysicalDevice physical) {
  uint32_t count = 0;
  api.EnumerateDeviceExtensionProperties(physical, nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> offered(count);
  api.EnumerateDeviceExtensionProperties(physical, nullptr, &count, offered.data());
  // The features of an extension may not be enabled beside those of the version that includes it.
  for (const VkExtensionProperties& extension : offered)
    for (const auto& [name, core_version, is_for_shaders] : kExtensions)
      if (name == extension.extensionName && (is_for_shaders || is_for_state_) && !has(core_version))
        extensions_.push_back(names_.emplace(name).first->c_str());
}

void Features::query_features(const Api& api, VkPhysicalDevice physical) {
  for (const FeatureRow& feature : kFeatures) {
    Structure* previous = enabled_.empty() ? nullptr : &enabled_.back();
    if (!feature.is_for_shaders && !is_for_state_) continue;
    if ((previous != nullptr && previous->type == feature.structure) || !has(feature.providers)) continue;
    enabled_.push_back({feature.structure});
    if (previous != nullptr) previous->next = &enabled_.back();
  }
  api.GetPhysicalDeviceFeatures2(physical, reinterpret_cast<VkPhysicalDeviceFeatures2*>(&enabled_.front()));
  for (Structure& structure : enabled_) {
    const auto offered = std::exchange(structure.flags, {});
    for (const FeatureRow& feature : kFeatures) {
      if (feature.structure != structure.type || offered.at(feature.index) == VK_FALSE) continue;
      if (!feature.is_for_shaders && !is_for_state_) continue;
      structure.flags[feature.index] = VK_TRUE;
      names_.emplace(feature.name);
    }
  }
}

void Features::query_properties(const Api& api, VkPhysicalDevice physical) {
  VkPhysicalDeviceProperties2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &subgroup_};
  const auto also = [&](auto& structure) { structure.pNext = std::exchange(all.pNext, &structure); };
  if (has("VK_EXT_subgroup_size_control")) also(subgroup_sizes_);
  if (has("VK_EXT_mesh_shader")) also(mesh_limits_);
  if (has("Vulkan 1.2")) also(core_);
  api.GetPhysicalDeviceProperties2(physical, &all);
  add_properties(subgroup_, core_);
}

void Features::add_properties(const VkPhysicalDeviceSubgroupProperties& subgroups,
                              const VkPhysicalDeviceVulkan12Properties& core) {
  if (subgroups.quadOperationsInAllStages != VK_FALSE) names_.emplace("quadOperationsInAllStages");
  names_.insert(independence_name("denormBehaviorIndependence", core.denormBehaviorIndependence));
  names_.insert(independence_name("roundingModeIndependence", core.roundingModeIndependence));
  for (const auto& [bit, name] : kSubgroupOperations)
    if ((subgroups.supportedOperations & bit) != 0) names_.emplace(name);
  for (const auto& [member, name] : kProperties)
    if (core.*member != VK_FALSE) names_.emplace(name);
}

std::vector<std::string_view> alternatives(std::string_view names) {
  constexpr std::string_view kOr = " or ";
  std::vector<std::string_view> each;
  for (; contains(names, kOr); names = after(names, kOr)) each.push_back(before(names, kOr));
  if (!names.empty()) each.push_back(names);
  return each;
}

std::string independence_name(std::string_view property, VkShaderFloatControlsIndependence value) {
  return std::string(property) + (value == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL           ? " = ALL"
                                  : value == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY ? " = 32_BIT_ONLY"
                                                                                               : " = NONE");
}

Need need_of(spv::Capability capability) {
  const auto value = static_cast<uint32_t>(capability);
  for (const CapabilityRow& row : kCapabilities)
    if (row.value == value) return {"the capability " + std::string(row.name), std::string(row.enablers)};
  return {"the capability " + std::to_string(value)};
}

Need need_of(const ir::Instruction& declaration) {
  if (declaration.is(ir::Op::OpCapability)) return need_of(ir::Capability(declaration).capability());
  const std::string extension = ir::String(declaration).text();
  for (const auto& [name, enablers] : kSpirvExtensions)
    if (name == extension) return {"the extension " + extension, std::string(enablers)};
  return {"the extension " + extension};
}

bool is_feature(std::string_view name) {
  return std::any_of(std::begin(kFeatures), std::end(kFeatures),
                     [&](const FeatureRow& row) { return row.name == name && row.is_for_shaders; });
}

bool is_feature_of_vulkan_1_0(std::string_view name) {
  return std::any_of(std::begin(kFeatures), std::end(kFeatures), [&](const FeatureRow& row) {
    return row.name == name && row.is_for_shaders && row.structure == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
  });
}

}  // namespace spvshrink::exec::vulkan
