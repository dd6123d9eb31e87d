#include "device/device_probe.h"

#include "exec/vulkan/device.h"
#include "frame/stock_process.h"
#include "oracle/command/output_text.h"
#include "subcommands.h"

namespace spvshrink::cli {
namespace {

constexpr double kProbeSeconds = 60;

}  // namespace

Result<DeviceFacts> probe_device(const std::string& selector, const Environment& environment) {
  Command command{{kThisProgram, kDeviceProbeCommand}, environment};
  if (!selector.empty()) command.arguments.push_back("--device=" + selector);
  command.limits.seconds = kProbeSeconds;
  const Result<ProcessResult> probe = run_process(command);
  if (!probe) return probe.error();
  if (!probe->succeeded()) {
    const std::string_view reason = oracle::trimmed(oracle::after(probe->err, "spirv-shrink: error: "));
    return Error{reason.empty() ? "opening the Vulkan device " + describe_ending(*probe) : std::string(reason)};
  }
  // A driver or a layer may have printed before us.
  const std::string_view answer = oracle::last_part(probe->out, '\n');
  return DeviceFacts{oracle::printable(oracle::after(answer, " ")), answer.starts_with("hardware ")};
}

Result<int> device_probe_command(Flags& flags, Session& /*session*/) {
  std::string selector;
  flags.add("--device", "DEVICE", selector, "");
  if (const std::optional<int> status = flags.parse()) return *status;
  const Result<vulkan::Device> device = vulkan::Device::open(selector);
  if (!device) return device.error();
  const Status printed = print_result((device->is_hardware() ? "\nhardware " : "\nsoftware ") + device->description());
  return printed ? Result<int>(kExitDone) : printed.error();
}

}  // namespace spvshrink::cli
