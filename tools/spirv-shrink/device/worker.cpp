#include "device/worker.h"

#include <fcntl.h>
#include <unistd.h>

#include "device/run_flags.h"
#include "exec/vulkan/remote_device.h"
#include "frame/stock_process.h"
#include "subcommands.h"

namespace spvshrink::cli {

Command device_worker(const std::string& selector, Environment environment) {
  return {{kThisProgram, kDeviceWorkerCommand, "--", selector}, std::move(environment)};
}

Result<int> device_worker_command(Flags& flags, Session& /*session*/) {
  std::string selector;
  flags.add_operand("DEVICE", selector);
  if (const std::optional<int> status = flags.parse()) return *status;
  // Drivers and layers print, and that must not get into the answers.
  const int socket = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  disable_shader_caches();
  vulkan::serve_device(selector, socket);
  _exit(kExitDone);  // The driver may be stuck.
}

}  // namespace spvshrink::cli
