#pragma once

#include <string>

#include "support/process.h"

namespace spvshrink::cli {

// The hidden subcommand that holds a device for a vulkan::RemoteDevice.
constexpr const char* kDeviceWorkerCommand = "internal-device-worker";

Command device_worker(const std::string& selector, Environment environment);

}  // namespace spvshrink::cli
