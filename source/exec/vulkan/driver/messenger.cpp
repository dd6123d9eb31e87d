#include "exec/vulkan/driver/messenger.h"

#include <utility>

namespace spvshrink::exec::vulkan {
namespace {

VKAPI_ATTR VkBool32 VKAPI_CALL hear_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                            VkDebugUtilsMessageTypeFlagsEXT /*types*/,
                                            const VkDebugUtilsMessengerCallbackDataEXT* data, void* messenger) {
  static_cast<Messenger*>(messenger)->hear(data->pMessageIdName, data->pMessage,
                                           severity == VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT);
  return VK_FALSE;
}

VKAPI_ATTR VkBool32 VKAPI_CALL hear_report(VkDebugReportFlagsEXT flags, VkDebugReportObjectTypeEXT /*type*/,
                                           uint64_t /*object*/, size_t /*location*/, int32_t /*code*/,
                                           const char* source, const char* message, void* messenger) {
  static_cast<Messenger*>(messenger)->hear(source, message, (flags & VK_DEBUG_REPORT_ERROR_BIT_EXT) != 0);
  return VK_FALSE;
}

}  // namespace

Messenger::Messenger(const Api& api, DriverListener listener) : api_(api), listener_(std::move(listener)) {
  if (!listener_ || !api.has_debug_extensions) return;
  const VkDebugUtilsMessengerCreateInfoEXT utils{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity =
          VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
      .pfnUserCallback = hear_message,
      .pUserData = this};
  if (api.CreateDebugUtilsMessengerEXT(api.instance, &utils, nullptr, &messenger_) != VK_SUCCESS)
    messenger_ = VK_NULL_HANDLE;
  const VkDebugReportCallbackCreateInfoEXT report{
      .sType = VK_STRUCTURE_TYPE_DEBUG_REPORT_CALLBACK_CREATE_INFO_EXT,
      .flags = VK_DEBUG_REPORT_WARNING_BIT_EXT | VK_DEBUG_REPORT_ERROR_BIT_EXT,
      .pfnCallback = hear_report,
      .pUserData = this};
  if (api.CreateDebugReportCallbackEXT(api.instance, &report, nullptr, &callback_) != VK_SUCCESS)
    callback_ = VK_NULL_HANDLE;
}

Messenger::~Messenger() {
  if (api_.instance == VK_NULL_HANDLE) return;
  if (callback_ != VK_NULL_HANDLE) api_.DestroyDebugReportCallbackEXT(api_.instance, callback_, nullptr);
  if (messenger_ != VK_NULL_HANDLE) api_.DestroyDebugUtilsMessengerEXT(api_.instance, messenger_, nullptr);
}

void Messenger::start_job() {
  const std::lock_guard lock(mutex_);
  last_message_.clear();
}

void Messenger::hear(const char* source, const char* message, bool is_error) {
  // The loader speaks of the system's other drivers and layers.
  if (message == nullptr || (source != nullptr && std::string_view(source) == "Loader Message")) return;
  const std::lock_guard lock(mutex_);
  // Most say everything through both extensions.
  if (last_message_ == message) return;
  last_message_ = message;
  listener_(message, is_error);
}

}  // namespace spvshrink::exec::vulkan
