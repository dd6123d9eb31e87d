#pragma once

#include "exec/executor.h"
#include "support/process.h"

namespace spvshrink::cli {

// The hidden subcommand that holds a device for an exec::RemoteExecutor.
constexpr const char* kDeviceWorkerCommand = "internal-device-worker";

// Makes executors that each hold the device in a process of their own. `selector` is as for --device.
exec::ExecutorFactory device_worker(const std::string& selector, const Environment& environment);

struct DeviceFacts {
  std::string description;
  bool is_hardware = false;
};

// Asks a worker, which keeps the driver out of our process.
Result<DeviceFacts> probe_device(const std::string& selector, const Environment& environment);

}  // namespace spvshrink::cli
