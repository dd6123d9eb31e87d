#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <string>

#include "exec/vulkan/driver/application.h"

// clang-format off
#define SPVSHRINK_VULKAN_FUNCTIONS(X) \
  X(AllocateCommandBuffers) X(AllocateDescriptorSets) X(AllocateMemory) X(BeginCommandBuffer) X(BindBufferMemory) \
  X(BindImageMemory) X(CmdBindDescriptorSets) X(CmdBindPipeline) X(CmdCopyBufferToImage) X(CmdCopyImageToBuffer) \
  X(CmdDispatch) X(CmdPipelineBarrier) X(CmdPushConstants) X(CreateBuffer) X(CreateBufferView) X(CreateCommandPool) \
  X(CreateComputePipelines) X(CreateDescriptorPool) X(CreateDescriptorSetLayout) X(CreateDevice) X(CreateFence) \
  X(CreateGraphicsPipelines) X(CreateImage) X(CreateImageView) X(CreatePipelineLayout) X(CreateRenderPass) \
  X(CmdBeginRenderPass) X(CmdBindVertexBuffers) X(CmdDraw) X(CmdEndRenderPass) X(CreateFramebuffer) \
  X(CmdBindIndexBuffer) X(CmdDrawIndexed) \
  X(CreateRayTracingPipelinesKHR) X(DestroyFramebuffer) X(GetPhysicalDeviceImageFormatProperties) \
  X(CreateSampler) X(CreateShaderModule) X(DestroyBuffer) X(DestroyBufferView) X(DestroyCommandPool) \
  X(DestroyDescriptorPool) X(DestroyDescriptorSetLayout) X(DestroyDevice) X(DestroyFence) X(DestroyImage) \
  X(DestroyImageView) X(DestroyInstance) X(DestroyPipeline) X(DestroyPipelineLayout) X(DestroyRenderPass) \
  X(DestroySampler) X(DestroyShaderModule) X(EndCommandBuffer) X(EnumerateDeviceExtensionProperties) \
  X(EnumeratePhysicalDevices) X(FreeMemory) X(GetBufferMemoryRequirements) X(GetDeviceQueue) \
  X(GetImageMemoryRequirements) X(GetPhysicalDeviceFeatures2) X(GetPhysicalDeviceFormatProperties) \
  X(GetPhysicalDeviceFormatProperties2) \
  X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2) \
  X(GetPhysicalDeviceQueueFamilyProperties) X(MapMemory) X(QueueSubmit) X(UpdateDescriptorSets) X(WaitForFences) \
  X(CreateDebugUtilsMessengerEXT) X(DestroyDebugUtilsMessengerEXT) X(CreateDebugReportCallbackEXT) \
  X(DestroyDebugReportCallbackEXT) X(GetBufferDeviceAddress) X(CreateRenderPass2) \
  X(CreateSamplerYcbcrConversion) X(DestroySamplerYcbcrConversion) X(GetPipelineExecutablePropertiesKHR) \
  X(GetPipelineExecutableStatisticsKHR) X(GetPipelineExecutableInternalRepresentationsKHR)
// clang-format on

namespace spvshrink::exec::vulkan {

// An instance and its functions. The loader is opened at run time, so the program starts without one.
struct Api {
  explicit Api(const std::optional<Application>& recorded);
  Api(const Api&) = delete;
  Api& operator=(const Api&) = delete;
  ~Api();

  VkInstance instance = VK_NULL_HANDLE;
  uint32_t version = 0;  // The highest that the instance may use.
  bool has_debug_extensions = false;
  PFN_vkGetInstanceProcAddr GetInstanceProcAddr = nullptr;  // For functions that older headers lack.
#define SPVSHRINK_DECLARE(name) PFN_vk##name name = nullptr;
  SPVSHRINK_VULKAN_FUNCTIONS(SPVSHRINK_DECLARE)
#undef SPVSHRINK_DECLARE
};

std::string result_name(VkResult result);

}  // namespace spvshrink::exec::vulkan
