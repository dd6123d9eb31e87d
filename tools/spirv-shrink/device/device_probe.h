#pragma once

#include <string>

#include "support/process.h"

namespace spvshrink::cli {

// The hidden subcommand that does the work.
constexpr const char* kDeviceProbeCommand = "internal-device-probe";

struct DeviceFacts {
  std::string description;
  bool is_hardware = false;
};

// Asks in a child process, which keeps the driver out of ours. `selector` is as for --device.
Result<DeviceFacts> probe_device(const std::string& selector, const Environment& environment);

}  // namespace spvshrink::cli
