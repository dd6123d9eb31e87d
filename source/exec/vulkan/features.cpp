#include "exec/vulkan/features.h"

#include <algorithm>
#include <cstring>

namespace spvshrink::vulkan {
namespace {

struct FeatureGroup {
  uint32_t structure_type;
  std::string_view provider;
  std::string_view members;  // In the structure's order, with a dash for each that stays off.
};

constexpr FeatureGroup kFeatureGroups[] = {
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, "Vulkan 1.1",
     "- - imageCubeArray independentBlend geometryShader tessellationShader sampleRateShading dualSrcBlend - - - - - - "
     "- - - - multiViewport - - - - - - vertexPipelineStoresAndAtomics fragmentStoresAndAtomics "
     "shaderTessellationAndGeometryPointSize shaderImageGatherExtended shaderStorageImageExtendedFormats "
     "shaderStorageImageMultisample shaderStorageImageReadWithoutFormat shaderStorageImageWriteWithoutFormat "
     "shaderUniformBufferArrayDynamicIndexing shaderSampledImageArrayDynamicIndexing "
     "shaderStorageBufferArrayDynamicIndexing shaderStorageImageArrayDynamicIndexing shaderClipDistance "
     "shaderCullDistance shaderFloat64 shaderInt64 shaderInt16 shaderResourceResidency shaderResourceMinLod"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, "Vulkan 1.2",
     "storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16 storageInputOutput16 multiview "
     "- - variablePointersStorageBuffer variablePointers - - shaderDrawParameters"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, "Vulkan 1.2",
     "- - storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess storagePushConstant8 shaderBufferInt64Atomics "
     "shaderSharedInt64Atomics shaderFloat16 shaderInt8 - shaderInputAttachmentArrayDynamicIndexing "
     "shaderUniformTexelBufferArrayDynamicIndexing shaderStorageTexelBufferArrayDynamicIndexing "
     "shaderUniformBufferArrayNonUniformIndexing shaderSampledImageArrayNonUniformIndexing "
     "shaderStorageBufferArrayNonUniformIndexing shaderStorageImageArrayNonUniformIndexing "
     "shaderInputAttachmentArrayNonUniformIndexing shaderUniformTexelBufferArrayNonUniformIndexing "
     "shaderStorageTexelBufferArrayNonUniformIndexing - - - - - - - - - runtimeDescriptorArray - scalarBlockLayout - "
     "uniformBufferStandardLayout shaderSubgroupExtendedTypes - - - bufferDeviceAddress - - vulkanMemoryModel "
     "vulkanMemoryModelDeviceScope vulkanMemoryModelAvailabilityVisibilityChains shaderOutputViewportIndex "
     "shaderOutputLayer subgroupBroadcastDynamicId"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, "Vulkan 1.3",
     "- - - - - shaderDemoteToHelperInvocation shaderTerminateInvocation - - - - shaderZeroInitializeWorkgroupMemory - "
     "shaderIntegerDotProduct maintenance4"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT, "VK_EXT_shader_atomic_float",
     "shaderBufferFloat32Atomics shaderBufferFloat32AtomicAdd shaderBufferFloat64Atomics shaderBufferFloat64AtomicAdd "
     "shaderSharedFloat32Atomics shaderSharedFloat32AtomicAdd shaderSharedFloat64Atomics shaderSharedFloat64AtomicAdd "
     "shaderImageFloat32Atomics shaderImageFloat32AtomicAdd"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_2_FEATURES_EXT, "VK_EXT_shader_atomic_float2",
     "shaderBufferFloat16Atomics shaderBufferFloat16AtomicAdd shaderBufferFloat16AtomicMinMax "
     "shaderBufferFloat32AtomicMinMax shaderBufferFloat64AtomicMinMax shaderSharedFloat16Atomics "
     "shaderSharedFloat16AtomicAdd shaderSharedFloat16AtomicMinMax shaderSharedFloat32AtomicMinMax "
     "shaderSharedFloat64AtomicMinMax shaderImageFloat32AtomicMinMax"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_IMAGE_ATOMIC_INT64_FEATURES_EXT, "VK_EXT_shader_image_atomic_int64",
     "shaderImageInt64Atomics"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR, "VK_KHR_shader_clock",
     "shaderSubgroupClock shaderDeviceClock"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COMPUTE_SHADER_DERIVATIVES_FEATURES_NV,
     "VK_NV_compute_shader_derivatives or VK_KHR_compute_shader_derivatives",
     "computeDerivativeGroupQuads computeDerivativeGroupLinear"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAGMENT_SHADER_BARYCENTRIC_FEATURES_NV,
     "VK_KHR_fragment_shader_barycentric or VK_NV_fragment_shader_barycentric", "fragmentShaderBarycentric"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAGMENT_SHADER_INTERLOCK_FEATURES_EXT, "VK_EXT_fragment_shader_interlock",
     "fragmentShaderSampleInterlock fragmentShaderPixelInterlock fragmentShaderShadingRateInterlock"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAGMENT_SHADING_RATE_FEATURES_KHR, "VK_KHR_fragment_shading_rate",
     "pipelineFragmentShadingRate primitiveFragmentShadingRate"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TRANSFORM_FEEDBACK_FEATURES_EXT, "VK_EXT_transform_feedback",
     "transformFeedback geometryStreams"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR,
     "VK_KHR_workgroup_memory_explicit_layout",
     "workgroupMemoryExplicitLayout workgroupMemoryExplicitLayoutScalarBlockLayout "
     "workgroupMemoryExplicitLayout8BitAccess workgroupMemoryExplicitLayout16BitAccess"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR,
     "VK_KHR_shader_subgroup_uniform_control_flow", "shaderSubgroupUniformControlFlow"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR, "VK_KHR_acceleration_structure",
     "accelerationStructure"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_QUERY_FEATURES_KHR, "VK_KHR_ray_query", "rayQuery"},
    {1000235000, "VK_KHR_shader_quad_control", "shaderQuadControl"},
    {1000416000, "VK_KHR_shader_subgroup_rotate", "shaderSubgroupRotate shaderSubgroupRotateClustered"},
    {1000434000, "VK_KHR_shader_maximal_reconvergence", "shaderMaximalReconvergence"},
    {1000506000, "VK_KHR_cooperative_matrix", "cooperativeMatrix"},
    {1000528000, "VK_KHR_shader_float_controls2", "shaderFloatControls2"},
    {1000544000, "VK_KHR_shader_expect_assume", "shaderExpectAssume"},
    {1000558000, "VK_KHR_shader_relaxed_extended_instruction", "shaderRelaxedExtendedInstruction"},
    {1000564000, "VK_EXT_shader_replicated_composites", "shaderReplicatedComposites"},
};

// Those that have no features. The providers above are enabled too.
constexpr std::string_view kPlainExtensions[] = {"VK_AMD_gcn_shader",
                                                 "VK_AMD_gpu_shader_half_float",
                                                 "VK_AMD_gpu_shader_int16",
                                                 "VK_AMD_shader_ballot",
                                                 "VK_AMD_shader_explicit_vertex_parameter",
                                                 "VK_AMD_shader_fragment_mask",
                                                 "VK_AMD_shader_image_load_store_lod",
                                                 "VK_AMD_shader_trinary_minmax",
                                                 "VK_AMD_texture_gather_bias_lod",
                                                 "VK_EXT_conservative_rasterization",
                                                 "VK_EXT_post_depth_coverage",
                                                 "VK_EXT_shader_stencil_export",
                                                 "VK_EXT_shader_subgroup_ballot",
                                                 "VK_EXT_shader_subgroup_vote",
                                                 "VK_EXT_shader_viewport_index_layer",
                                                 "VK_GOOGLE_decorate_string",
                                                 "VK_GOOGLE_hlsl_functionality1",
                                                 "VK_GOOGLE_user_type",
                                                 "VK_KHR_deferred_host_operations",
                                                 "VK_KHR_shader_non_semantic_info",
                                                 "VK_NV_geometry_shader_passthrough",
                                                 "VK_NV_sample_mask_override_coverage",
                                                 "VK_NV_shader_subgroup_partitioned",
                                                 "VK_NV_viewport_array2"};

std::vector<std::string_view> split_names(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> names;
  for (size_t end = 0; (end = text.find(separator)) != std::string_view::npos;
       text.remove_prefix(end + separator.size()))
    names.push_back(text.substr(0, end));
  names.push_back(text);
  return names;
}

bool is_wanted_extension(std::string_view name) {
  for (const FeatureGroup& group : kFeatureGroups)
    for (const std::string_view provider : split_names(group.provider, " or "))
      if (provider == name) return true;
  return std::find(std::begin(kPlainExtensions), std::end(kPlainExtensions), name) != std::end(kPlainExtensions);
}

}  // namespace

void Features::query(const Api& api, VkPhysicalDevice physical, uint32_t version) {
  for (uint32_t minor = 0; minor <= VK_API_VERSION_MINOR(version); ++minor)
    names_.insert("Vulkan 1." + std::to_string(minor));
  // Many of the extensions depend on others that Vulkan 1.2 includes.
  if (has("Vulkan 1.2")) query_extensions(api, physical);
  query_features(api, physical);
  query_properties(api, physical);
}

bool Features::has(std::string_view names) const {
  const auto choices = split_names(names, " or ");
  return std::any_of(choices.begin(), choices.end(), [&](std::string_view name) { return names_.contains(name); });
}

void Features::query_extensions(const Api& api, VkPhysicalDevice physical) {
  uint32_t count = 0;
  api.EnumerateDeviceExtensionProperties(physical, nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> offered(count);
  api.EnumerateDeviceExtensionProperties(physical, nullptr, &count, offered.data());
  for (const VkExtensionProperties& extension : offered) {
    if (is_wanted_extension(extension.extensionName))
      extensions_.push_back(names_.insert(extension.extensionName).first->c_str());
  }
}

void Features::query_features(const Api& api, VkPhysicalDevice physical) {
  std::vector<std::string_view> members;
  for (const FeatureGroup& group : kFeatureGroups) {
    if (!has(group.provider)) continue;
    Structure* previous = enabled_.empty() ? nullptr : &enabled_.back();
    enabled_.push_back({static_cast<VkStructureType>(group.structure_type)});
    if (previous != nullptr) previous->next = &enabled_.back();
    members.push_back(group.members);
  }
  api.GetPhysicalDeviceFeatures2(physical, reinterpret_cast<VkPhysicalDeviceFeatures2*>(&enabled_.front()));
  for (size_t group = 0; group < members.size(); ++group) {
    const auto names = split_names(members[group], " ");
    auto& flags = enabled_[group].flags;
    for (size_t member = 0; member < std::size(flags); ++member) {
      if (member >= names.size() || names[member] == "-") flags[member] = VK_FALSE;
      if (flags[member] != VK_FALSE) names_.emplace(names[member]);
    }
  }
}

void Features::query_properties(const Api& api, VkPhysicalDevice physical) {
  VkPhysicalDeviceFloatControlsProperties floats{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES};
  VkPhysicalDeviceSubgroupProperties subgroup{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES,
                                              .pNext = has("Vulkan 1.2") ? &floats : nullptr};
  VkPhysicalDeviceProperties2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &subgroup};
  api.GetPhysicalDeviceProperties2(physical, &all);

  subgroup_stages_ = subgroup.supportedStages;
  uint32_t bit = 1;
  for (const char* kind :
       {"BASIC", "VOTE", "ARITHMETIC", "BALLOT", "SHUFFLE", "SHUFFLE_RELATIVE", "CLUSTERED", "QUAD"}) {
    if ((subgroup.supportedOperations & bit) != 0) names_.insert(std::string("VK_SUBGROUP_FEATURE_") + kind + "_BIT");
    bit <<= 1;
  }

  VkBool32 controls[15];
  std::memcpy(controls,
              reinterpret_cast<const char*>(&floats) +
                  offsetof(VkPhysicalDeviceFloatControlsProperties, shaderSignedZeroInfNanPreserveFloat16),
              sizeof controls);
  const VkBool32* next = controls;
  for (const char* mode :
       {"SignedZeroInfNanPreserve", "DenormPreserve", "DenormFlushToZero", "RoundingModeRTE", "RoundingModeRTZ"})
    for (const char* width : {"16", "32", "64"})
      if (*next++ != VK_FALSE) names_.insert(std::string("shader") + mode + "Float" + width);
}

}  // namespace spvshrink::vulkan
