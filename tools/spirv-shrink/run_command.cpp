#include <fmt/core.h>
#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "device/run_flags.h"
#include "exec/vulkan/device.h"
#include "exec/vulkan/results.h"
#include "frame/input_flags.h"
#include "subcommands.h"

namespace spvshrink::cli {
namespace {

constexpr double kDefaultRunSeconds = 60;

struct RunRequest {
  std::string in;
  std::vector<std::string> partners;
  InputFlags input;
  RunFlags run;
  std::optional<double> timeout;
  bool compile_only = false;
  bool dump = false;
};

// A driver's thread may be stuck, so no destructor or exit handler can be trusted to return.
[[noreturn]] void leave_lost_device(const std::string& path, const std::string& reason) {
  print_error({io::input_name(path) + ": " + reason});
  _exit(kExitDeviceLost);
}

// Ends the program unless it is destroyed in time. A driver's compiler cannot be interrupted in any other way.
std::jthread start_watchdog(const std::string& path, double seconds) {
  return std::jthread([path, seconds](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    const std::chrono::duration<double> patience(std::min(seconds, 1e9));
    if (!std::condition_variable_any().wait_for(lock, stop, patience, [&] { return stop.stop_requested(); }))
      leave_lost_device(path, fmt::format("the device did not finish in {} s; --timeout gives it longer", seconds));
  });
}

void declare_run_request(Flags& flags, RunRequest& request) {
  flags.describe(
      "IN [--compile-only] [options]",
      "Executes a compute shader on a Vulkan device and prints a digest of all that it wrote, or only builds "
      "a\npipeline. Exit status 3: the device does not support the module. 4: it was lost or timed out.");
  flags.add_operand("IN", request.in);
  flags.add_switch("--compile-only", request.compile_only, "Build a pipeline for a shader of any stage and stop");
  flags.add("--with", "FILE", request.partners, "Take another stage of the pipeline from FILE; the rest is generated");
  flags.add_switch("--dump", request.dump, "Print every number that the shader changed instead of the digest");
  flags.add("--timeout", "SECONDS", request.timeout, "For compiling and executing (default: 60; none to only compile)");
  add_run_flags(flags, request.run);
  add_input_flags(flags, request.input);
  flags.add_check([&request]() -> Status {
    if (!request.compile_only && !request.partners.empty()) return Error{"--with needs --compile-only"};
    if (request.compile_only && request.dump) return Error{"--dump has nothing to show under --compile-only"};
    return request.timeout == 0.0 ? Error{"--timeout must be above 0"} : Status();
  });
}

// IN, then its partners.
Result<std::deque<ir::Context>> load_stages(const RunRequest& request) {
  std::deque<ir::Context> modules;
  InputFlags flags = request.input;
  for (size_t next = 0; next <= request.partners.size(); ++next) {
    Result<Input> input = load_input(next == 0 ? request.in : request.partners[next - 1], flags);
    if (!input) return input.error();
    modules.emplace_back(std::move(input->module));
    flags.source.stage.clear();
    flags.source.entry.clear();
  }
  return modules;
}

vulkan::Outcome run_on_device(vulkan::Device& device, const RunRequest& request,
                              const std::deque<ir::Context>& modules) {
  vulkan::Inputs inputs = request.run.inputs;
  inputs.entry = request.input.source.entry;
  inputs.validate = !request.input.no_validate;
  const double seconds = request.timeout.value_or(kDefaultRunSeconds);
  inputs.timeout = std::chrono::duration<double>(seconds);
  std::jthread watchdog;
  if (request.timeout || !request.compile_only) watchdog = start_watchdog(request.in, seconds);
  if (!request.compile_only) return device.execute(modules.front(), inputs);
  std::vector<const ir::Context*> partners;
  for (size_t partner = 1; partner < modules.size(); ++partner) partners.push_back(&modules[partner]);
  return device.compile(modules.front(), inputs, partners);
}

}  // namespace

Result<int> run_command(Flags& flags, Session& /*session*/) {
  RunRequest request;
  declare_run_request(flags, request);
  if (const std::optional<int> status = flags.parse()) return *status;

  const Result<std::deque<ir::Context>> modules = load_stages(request);
  if (!modules) return modules.error();
  const std::string name = io::input_name(request.in);
  // A pipeline's constants may be in any stage, and a reduction removes them.
  if (!request.compile_only)
    if (const Status fits = check_run_flags(request.run.inputs, modules->front()); !fits)
      return Error{name + ": " + fits.error().message};

  disable_shader_caches();
  Result<vulkan::Device> device = vulkan::Device::open(request.run.device);
  if (!device) return device.error();
  const vulkan::Outcome outcome = run_on_device(*device, request, *modules);
  if (outcome.verdict == vulkan::Verdict::Lost) leave_lost_device(request.in, outcome.reason);
  if (!outcome.done()) {
    print_error({name + ": " + outcome.reason});
    return exit_status_of(outcome.verdict);
  }
  const Status printed = print_result(request.compile_only ? "compiled on " + device->description() + "\n"
                                      : request.dump       ? vulkan::dump(outcome)
                                                           : vulkan::digest(outcome) + "\n");
  return printed ? Result<int>(kExitDone) : printed.error();
}

}  // namespace spvshrink::cli
