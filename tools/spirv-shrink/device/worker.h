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
  uint64_t build = 0;  // As `Executor::build`.
};

Result<DeviceFacts> probe_device(const exec::ExecutorFactory& factory);

// A reproducing script outlives this process, so it needs the real path.
std::string installed_path_of_this_program();

// The known variables that choose and configure a driver, without which its failure may not reproduce.
std::vector<std::string> driver_variables();

}  // namespace spvshrink::cli
