#include "exec/vulkan/enablers.h"

#include <utility>

// The facts are those of the Vulkan specification's appendix "Vulkan Environment for SPIR-V".
namespace spvshrink::vulkan {
namespace {

// By number, since the names differ between versions of SPIRV-Headers.
constexpr std::pair<uint32_t, std::string_view> kCapabilityEnablers[] = {
    {0, "Vulkan 1.0"},                                                                        // Matrix
    {1, "Vulkan 1.0"},                                                                        // Shader
    {2, "geometryShader"},                                                                    // Geometry
    {3, "tessellationShader"},                                                                // Tessellation
    {9, "shaderFloat16 or VK_AMD_gpu_shader_half_float"},                                     // Float16
    {10, "shaderFloat64"},                                                                    // Float64
    {11, "shaderInt64"},                                                                      // Int64
    {12, "shaderBufferInt64Atomics or shaderSharedInt64Atomics or shaderImageInt64Atomics"},  // Int64Atomics
    {18, "VK_AMD_shader_ballot"},                                                             // Groups
    {22, "shaderInt16"},                                                                      // Int16
    {23, "shaderTessellationAndGeometryPointSize"},                                           // TessellationPointSize
    {24, "shaderTessellationAndGeometryPointSize"},                                           // GeometryPointSize
    {25, "shaderImageGatherExtended"},                                                        // ImageGatherExtended
    {27, "shaderStorageImageMultisample"},                                                    // StorageImageMultisample
    {28, "shaderUniformBufferArrayDynamicIndexing"},                        // UniformBufferArrayDynamicIndexing
    {29, "shaderSampledImageArrayDynamicIndexing"},                         // SampledImageArrayDynamicIndexing
    {30, "shaderStorageBufferArrayDynamicIndexing"},                        // StorageBufferArrayDynamicIndexing
    {31, "shaderStorageImageArrayDynamicIndexing"},                         // StorageImageArrayDynamicIndexing
    {32, "shaderClipDistance"},                                             // ClipDistance
    {33, "shaderCullDistance"},                                             // CullDistance
    {34, "imageCubeArray"},                                                 // ImageCubeArray
    {35, "sampleRateShading"},                                              // SampleRateShading
    {39, "shaderInt8"},                                                     // Int8
    {40, "Vulkan 1.0"},                                                     // InputAttachment
    {41, "shaderResourceResidency"},                                        // SparseResidency
    {42, "shaderResourceMinLod"},                                           // MinLod
    {43, "Vulkan 1.0"},                                                     // Sampled1D
    {44, "Vulkan 1.0"},                                                     // Image1D
    {45, "imageCubeArray"},                                                 // SampledCubeArray
    {46, "Vulkan 1.0"},                                                     // SampledBuffer
    {47, "Vulkan 1.0"},                                                     // ImageBuffer
    {48, "shaderStorageImageMultisample"},                                  // ImageMSArray
    {49, "Vulkan 1.0"},                                                     // StorageImageExtendedFormats
    {50, "Vulkan 1.0"},                                                     // ImageQuery
    {51, "Vulkan 1.0"},                                                     // DerivativeControl
    {52, "sampleRateShading"},                                              // InterpolationFunction
    {53, "transformFeedback"},                                              // TransformFeedback
    {54, "geometryStreams"},                                                // GeometryStreams
    {55, "shaderStorageImageReadWithoutFormat or Vulkan 1.3"},              // StorageImageReadWithoutFormat
    {56, "shaderStorageImageWriteWithoutFormat or Vulkan 1.3"},             // StorageImageWriteWithoutFormat
    {57, "multiViewport"},                                                  // MultiViewport
    {61, "VK_SUBGROUP_FEATURE_BASIC_BIT"},                                  // GroupNonUniform
    {62, "VK_SUBGROUP_FEATURE_VOTE_BIT"},                                   // GroupNonUniformVote
    {63, "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT"},                             // GroupNonUniformArithmetic
    {64, "VK_SUBGROUP_FEATURE_BALLOT_BIT"},                                 // GroupNonUniformBallot
    {65, "VK_SUBGROUP_FEATURE_SHUFFLE_BIT"},                                // GroupNonUniformShuffle
    {66, "VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT"},                       // GroupNonUniformShuffleRelative
    {67, "VK_SUBGROUP_FEATURE_CLUSTERED_BIT"},                              // GroupNonUniformClustered
    {68, "VK_SUBGROUP_FEATURE_QUAD_BIT"},                                   // GroupNonUniformQuad
    {69, "shaderOutputLayer"},                                              // ShaderLayer
    {70, "shaderOutputViewportIndex"},                                      // ShaderViewportIndex
    {4422, "pipelineFragmentShadingRate or primitiveFragmentShadingRate"},  // FragmentShadingRateKHR
    {4423, "VK_EXT_shader_subgroup_ballot"},                                // SubgroupBallotKHR
    {4427, "shaderDrawParameters"},                                         // DrawParameters
    {4428, "workgroupMemoryExplicitLayout"},                                // WorkgroupMemoryExplicitLayoutKHR
    {4429, "workgroupMemoryExplicitLayout8BitAccess"},          // WorkgroupMemoryExplicitLayout8BitAccessKHR
    {4430, "workgroupMemoryExplicitLayout16BitAccess"},         // WorkgroupMemoryExplicitLayout16BitAccessKHR
    {4431, "VK_EXT_shader_subgroup_vote"},                      // SubgroupVoteKHR
    {4433, "storageBuffer16BitAccess"},                         // StorageBuffer16BitAccess
    {4434, "uniformAndStorageBuffer16BitAccess"},               // UniformAndStorageBuffer16BitAccess
    {4435, "storagePushConstant16"},                            // StoragePushConstant16
    {4436, "storageInputOutput16"},                             // StorageInputOutput16
    {4437, "Vulkan 1.1"},                                       // DeviceGroup
    {4439, "multiview"},                                        // MultiView
    {4441, "variablePointersStorageBuffer"},                    // VariablePointersStorageBuffer
    {4442, "variablePointers"},                                 // VariablePointers
    {4447, "VK_EXT_post_depth_coverage"},                       // SampleMaskPostDepthCoverage
    {4448, "storageBuffer8BitAccess"},                          // StorageBuffer8BitAccess
    {4449, "uniformAndStorageBuffer8BitAccess"},                // UniformAndStorageBuffer8BitAccess
    {4450, "storagePushConstant8"},                             // StoragePushConstant8
    {4464, "Vulkan 1.2"},                                       // DenormPreserve
    {4465, "Vulkan 1.2"},                                       // DenormFlushToZero
    {4466, "Vulkan 1.2"},                                       // SignedZeroInfNanPreserve
    {4467, "Vulkan 1.2"},                                       // RoundingModeRTE
    {4468, "Vulkan 1.2"},                                       // RoundingModeRTZ
    {4472, "rayQuery"},                                         // RayQueryKHR
    {4478, "rayQuery"},                                         // RayTraversalPrimitiveCullingKHR
    {5009, "VK_AMD_texture_gather_bias_lod"},                   // ImageGatherBiasLodAMD
    {5010, "VK_AMD_shader_fragment_mask"},                      // FragmentMaskAMD
    {5013, "VK_EXT_shader_stencil_export"},                     // StencilExportEXT
    {5015, "VK_AMD_shader_image_load_store_lod"},               // ImageReadWriteLodAMD
    {5016, "shaderImageInt64Atomics"},                          // Int64ImageEXT
    {5055, "VK_KHR_shader_clock"},                              // ShaderClockKHR
    {5087, "shaderQuadControl"},                                // QuadControlKHR
    {5249, "VK_NV_sample_mask_override_coverage"},              // SampleMaskOverrideCoverageNV
    {5251, "VK_NV_geometry_shader_passthrough"},                // GeometryShaderPassthroughNV
    {5254, "VK_EXT_shader_viewport_index_layer"},               // ShaderViewportIndexLayerEXT
    {5255, "VK_NV_viewport_array2"},                            // ShaderViewportMaskNV
    {5265, "VK_EXT_conservative_rasterization"},                // FragmentFullyCoveredEXT
    {5284, "fragmentShaderBarycentric"},                        // FragmentBarycentricKHR
    {5288, "computeDerivativeGroupQuads"},                      // ComputeDerivativeGroupQuadsKHR
    {5297, "VK_NV_shader_subgroup_partitioned"},                // GroupNonUniformPartitionedEXT
    {5301, "Vulkan 1.2"},                                       // ShaderNonUniform
    {5302, "runtimeDescriptorArray"},                           // RuntimeDescriptorArray
    {5303, "shaderInputAttachmentArrayDynamicIndexing"},        // InputAttachmentArrayDynamicIndexing
    {5304, "shaderUniformTexelBufferArrayDynamicIndexing"},     // UniformTexelBufferArrayDynamicIndexing
    {5305, "shaderStorageTexelBufferArrayDynamicIndexing"},     // StorageTexelBufferArrayDynamicIndexing
    {5306, "shaderUniformBufferArrayNonUniformIndexing"},       // UniformBufferArrayNonUniformIndexing
    {5307, "shaderSampledImageArrayNonUniformIndexing"},        // SampledImageArrayNonUniformIndexing
    {5308, "shaderStorageBufferArrayNonUniformIndexing"},       // StorageBufferArrayNonUniformIndexing
    {5309, "shaderStorageImageArrayNonUniformIndexing"},        // StorageImageArrayNonUniformIndexing
    {5310, "shaderInputAttachmentArrayNonUniformIndexing"},     // InputAttachmentArrayNonUniformIndexing
    {5311, "shaderUniformTexelBufferArrayNonUniformIndexing"},  // UniformTexelBufferArrayNonUniformIndexing
    {5312, "shaderStorageTexelBufferArrayNonUniformIndexing"},  // StorageTexelBufferArrayNonUniformIndexing
    {5345, "vulkanMemoryModel"},                                // VulkanMemoryModel
    {5346, "vulkanMemoryModelDeviceScope"},                     // VulkanMemoryModelDeviceScope
    {5347, "bufferDeviceAddress"},                              // PhysicalStorageBufferAddresses
    {5350, "computeDerivativeGroupLinear"},                     // ComputeDerivativeGroupLinearKHR
    {5363, "fragmentShaderSampleInterlock"},                    // FragmentShaderSampleInterlockEXT
    {5372, "fragmentShaderShadingRateInterlock"},               // FragmentShaderShadingRateInterlockEXT
    {5378, "fragmentShaderPixelInterlock"},                     // FragmentShaderPixelInterlockEXT
    {5379, "shaderDemoteToHelperInvocation"},                   // DemoteToHelperInvocation
    {5612,
     "shaderBufferFloat32AtomicMinMax or shaderSharedFloat32AtomicMinMax or "
     "shaderImageFloat32AtomicMinMax"},                                            // AtomicFloat32MinMaxEXT
    {5613, "shaderBufferFloat64AtomicMinMax or shaderSharedFloat64AtomicMinMax"},  // AtomicFloat64MinMaxEXT
    {5616, "shaderBufferFloat16AtomicMinMax or shaderSharedFloat16AtomicMinMax"},  // AtomicFloat16MinMaxEXT
    {5629, "shaderExpectAssume"},                                                  // ExpectAssumeKHR
    {6016, "shaderIntegerDotProduct"},                                             // DotProductInputAll
    {6017, "shaderIntegerDotProduct"},                                             // DotProductInput4x8Bit
    {6018, "shaderIntegerDotProduct"},                                             // DotProductInput4x8BitPacked
    {6019, "shaderIntegerDotProduct"},                                             // DotProduct
    {6022, "cooperativeMatrix"},                                                   // CooperativeMatrixKHR
    {6024, "shaderReplicatedComposites"},                                          // ReplicatedCompositesEXT
    {6026, "shaderSubgroupRotate"},                                                // GroupNonUniformRotateKHR
    {6029, "shaderFloatControls2"},                                                // FloatControls2
    {6033,
     "shaderBufferFloat32AtomicAdd or shaderSharedFloat32AtomicAdd or "
     "shaderImageFloat32AtomicAdd"},                                         // AtomicFloat32AddEXT
    {6034, "shaderBufferFloat64AtomicAdd or shaderSharedFloat64AtomicAdd"},  // AtomicFloat64AddEXT
    {6095, "shaderBufferFloat16AtomicAdd or shaderSharedFloat16AtomicAdd"},  // AtomicFloat16AddEXT
};

constexpr std::pair<std::string_view, std::string_view> kExtensionEnablers[] = {
    {"SPV_AMD_gcn_shader", "VK_AMD_gcn_shader"},
    {"SPV_AMD_gpu_shader_half_float", "VK_AMD_gpu_shader_half_float"},
    {"SPV_AMD_gpu_shader_int16", "VK_AMD_gpu_shader_int16"},
    {"SPV_AMD_shader_ballot", "VK_AMD_shader_ballot"},
    {"SPV_AMD_shader_explicit_vertex_parameter", "VK_AMD_shader_explicit_vertex_parameter"},
    {"SPV_AMD_shader_fragment_mask", "VK_AMD_shader_fragment_mask"},
    {"SPV_AMD_shader_image_load_store_lod", "VK_AMD_shader_image_load_store_lod"},
    {"SPV_AMD_shader_trinary_minmax", "VK_AMD_shader_trinary_minmax"},
    {"SPV_AMD_texture_gather_bias_lod", "VK_AMD_texture_gather_bias_lod"},
    {"SPV_EXT_demote_to_helper_invocation", "Vulkan 1.3"},
    {"SPV_EXT_descriptor_indexing", "Vulkan 1.2"},
    {"SPV_EXT_fragment_fully_covered", "VK_EXT_conservative_rasterization"},
    {"SPV_EXT_fragment_shader_interlock", "VK_EXT_fragment_shader_interlock"},
    {"SPV_EXT_physical_storage_buffer", "bufferDeviceAddress"},
    {"SPV_EXT_replicated_composites", "shaderReplicatedComposites"},
    {"SPV_EXT_shader_atomic_float16_add", "VK_EXT_shader_atomic_float2"},
    {"SPV_EXT_shader_atomic_float_add", "VK_EXT_shader_atomic_float"},
    {"SPV_EXT_shader_atomic_float_min_max", "VK_EXT_shader_atomic_float2"},
    {"SPV_EXT_shader_image_int64", "VK_EXT_shader_image_atomic_int64"},
    {"SPV_EXT_shader_stencil_export", "VK_EXT_shader_stencil_export"},
    {"SPV_EXT_shader_viewport_index_layer", "Vulkan 1.2 or VK_EXT_shader_viewport_index_layer"},
    {"SPV_GOOGLE_decorate_string", "VK_GOOGLE_decorate_string"},
    {"SPV_GOOGLE_hlsl_functionality1", "VK_GOOGLE_hlsl_functionality1"},
    {"SPV_GOOGLE_user_type", "VK_GOOGLE_user_type"},
    {"SPV_KHR_16bit_storage", "Vulkan 1.1"},
    {"SPV_KHR_8bit_storage", "Vulkan 1.2"},
    {"SPV_KHR_compute_shader_derivatives", "VK_KHR_compute_shader_derivatives"},
    {"SPV_KHR_cooperative_matrix", "cooperativeMatrix"},
    {"SPV_KHR_device_group", "Vulkan 1.1"},
    {"SPV_KHR_expect_assume", "shaderExpectAssume"},
    {"SPV_KHR_float_controls", "Vulkan 1.2"},
    {"SPV_KHR_float_controls2", "shaderFloatControls2"},
    {"SPV_KHR_fragment_shader_barycentric", "VK_KHR_fragment_shader_barycentric"},
    {"SPV_KHR_fragment_shading_rate", "VK_KHR_fragment_shading_rate"},
    {"SPV_KHR_integer_dot_product", "Vulkan 1.3"},
    {"SPV_KHR_maximal_reconvergence", "shaderMaximalReconvergence"},
    {"SPV_KHR_multiview", "Vulkan 1.1"},
    {"SPV_KHR_non_semantic_info", "Vulkan 1.3 or VK_KHR_shader_non_semantic_info"},
    {"SPV_KHR_physical_storage_buffer", "Vulkan 1.2"},
    {"SPV_KHR_post_depth_coverage", "VK_EXT_post_depth_coverage"},
    {"SPV_KHR_quad_control", "shaderQuadControl"},
    {"SPV_KHR_ray_query", "VK_KHR_ray_query"},
    {"SPV_KHR_relaxed_extended_instruction", "shaderRelaxedExtendedInstruction"},
    {"SPV_KHR_shader_ballot", "VK_EXT_shader_subgroup_ballot"},
    {"SPV_KHR_shader_clock", "VK_KHR_shader_clock"},
    {"SPV_KHR_shader_draw_parameters", "Vulkan 1.1"},
    {"SPV_KHR_storage_buffer_storage_class", "Vulkan 1.1"},
    {"SPV_KHR_subgroup_rotate", "shaderSubgroupRotate"},
    {"SPV_KHR_subgroup_uniform_control_flow", "shaderSubgroupUniformControlFlow"},
    {"SPV_KHR_subgroup_vote", "VK_EXT_shader_subgroup_vote"},
    {"SPV_KHR_terminate_invocation", "Vulkan 1.3"},
    {"SPV_KHR_variable_pointers", "Vulkan 1.1"},
    {"SPV_KHR_vulkan_memory_model", "Vulkan 1.2"},
    {"SPV_KHR_workgroup_memory_explicit_layout", "VK_KHR_workgroup_memory_explicit_layout"},
    {"SPV_NV_compute_shader_derivatives", "VK_NV_compute_shader_derivatives"},
    {"SPV_NV_fragment_shader_barycentric", "VK_NV_fragment_shader_barycentric"},
    {"SPV_NV_geometry_shader_passthrough", "VK_NV_geometry_shader_passthrough"},
    {"SPV_NV_sample_mask_override_coverage", "VK_NV_sample_mask_override_coverage"},
    {"SPV_NV_shader_subgroup_partitioned", "VK_NV_shader_subgroup_partitioned"},
    {"SPV_NV_viewport_array2", "VK_NV_viewport_array2"},
};

}  // namespace

std::string_view enablers_of_capability(uint32_t capability) {
  for (const auto& [known, enablers] : kCapabilityEnablers)
    if (known == capability) return enablers;
  return {};
}

std::string_view enablers_of_extension(std::string_view extension) {
  for (const auto& [known, enablers] : kExtensionEnablers)
    if (known == extension) return enablers;
  return {};
}

}  // namespace spvshrink::vulkan
