#include "device/worker.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "device/run_flags.h"
#include "exec/remote_executor.h"
#include "exec/vulkan/device.h"
#include "frame/stock_process.h"
#include "subcommands.h"
#include "support/foreign_text.h"

namespace spvshrink::cli {
namespace {

Command worker_command(const std::string& selector, const Environment& environment) {
  return {{kThisProgram, kDeviceWorkerCommand, "--", selector}, environment};
}

}  // namespace

exec::ExecutorFactory device_worker(const std::string& selector, const Environment& environment) {
  if (selector == exec::reference::kDeviceName) return exec::reference::open_reference;
  return [command = worker_command(selector, environment)] { return std::make_unique<exec::RemoteExecutor>(command); };
}

Result<DeviceFacts> probe_device(const exec::ExecutorFactory& factory) {
  const std::unique_ptr<exec::Executor> device = factory();
  if (const Status started = device->start({}); !started) return started.error();
  return DeviceFacts{printable(device->description()), device->is_hardware()};
}

std::string installed_path_of_this_program() {
  std::string path(PATH_MAX, '\0');
  const ssize_t length = readlink(kThisProgram, path.data(), path.size());
  return length > 0 ? path.substr(0, static_cast<size_t>(length)) : kThisProgram;
}

std::vector<std::string> driver_variables() {
  std::vector<std::string> assignments;
  for (char** entry = environ; *entry != nullptr; ++entry)
    for (const char* prefix : {"VK_", "MESA_", "RADV_", "ACO_", "NIR_", "LP_", "LVP_", "GALLIVM_", "INTEL_DEBUG="})
      if (std::string_view(*entry).starts_with(prefix)) assignments.emplace_back(*entry);
  std::sort(assignments.begin(), assignments.end());
  return assignments;
}

Result<int> device_worker_command(Flags& flags, Session& /*session*/) {
  std::string selector;
  flags.add_operand("DEVICE", selector);
  if (const std::optional<int> status = flags.parse()) return *status;
  // Drivers and layers print, and that must not get into the answers.
  const int socket = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  disable_shader_caches();
  const auto device = exec::vulkan::open_device(selector);
  exec::serve(device, socket);
  _exit(kExitDone);  // The driver may be stuck.
}

}  // namespace spvshrink::cli
