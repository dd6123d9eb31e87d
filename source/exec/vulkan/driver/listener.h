#pragma once

#include <functional>
#include <string_view>

namespace spvshrink::exec::vulkan {

// Gets what a driver or a layer says, on any thread but one at a time. A message may have several lines.
using DriverListener = std::function<void(std::string_view message, bool is_error)>;

}  // namespace spvshrink::exec::vulkan
