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
  return DeviceFacts{printable(device->description()), device->is_hardware(), device->build()};
}

std::string installed_path_of_this_program() {
  std::string path(PATH_MAX, '\0');
  const ssize_t length = readlink(kThisProgram, path.data(), path.size());
  return length > 0 ? path.substr(0, static_cast<size_t>(length)) : kThisProgram;
}

std::vector<std::string> driver_variables() {
  // By their whole names, since they go into reports, and a user's secret may start as they do.
  constexpr std::string_view kKnown =
      " VK_ADD_DRIVER_FILES VK_ADD_LAYER_PATH VK_DRIVER_FILES VK_ICD_FILENAMES VK_INSTANCE_LAYERS VK_LAYER_DISABLES"
      " VK_LAYER_ENABLES VK_LAYER_PATH VK_LOADER_DEBUG VK_LOADER_DEVICE_SELECT VK_LOADER_DISABLE_SELECT"
      " VK_LOADER_DRIVERS_DISABLE VK_LOADER_DRIVERS_SELECT VK_LOADER_LAYERS_DISABLE VK_LOADER_LAYERS_ENABLE"
      " MESA_DEBUG MESA_SHADER_CACHE_DISABLE MESA_SPIRV_DEBUG MESA_SPIRV_FORCE_UNSTRUCTURED MESA_SPIRV_LOG_LEVEL"
      " MESA_VK_ABORT_ON_DEVICE_LOSS MESA_VK_DEVICE_SELECT MESA_VK_IGNORE_CONFORMANCE_WARNING MESA_VK_VERSION_OVERRIDE"
      " NIR_DEBUG NIR_SKIP DRAW_USE_LLVM GALLIUM_NOSSE GALLIUM_OVERRIDE_CPU_CAPS GALLIVM_DEBUG GALLIVM_PERF"
      " LP_DEBUG LP_NATIVE_VECTOR_WIDTH LP_NO_RAST LP_NUM_THREADS LP_PERF LVP_POISON_MEMORY"
      " ACO_DEBUG RADV_DEBUG RADV_FORCE_FAMILY RADV_FORCE_VRS RADV_PERFTEST RADV_TEX_ANISO"
      " ANV_ALWAYS_BINDLESS INTEL_DEBUG INTEL_NO_HW INTEL_PRECISE_TRIG INTEL_SIMD_DEBUG"
      " IR3_SHADER_DEBUG TU_DEBUG NAK_DEBUG NVK_DEBUG PANVK_DEBUG V3D_DEBUG ";
  std::vector<std::string> assignments;
  for (char** entry = environ; *entry != nullptr; ++entry)
    if (contains(kKnown, " " + std::string(before(*entry, "=")) + " ")) assignments.emplace_back(*entry);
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
