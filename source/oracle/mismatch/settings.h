#pragma once

#include <deque>
#include <mutex>

#include "exec/definedness/hazards.h"
#include "oracle/mismatch/comparison.h"

namespace spvshrink::oracle {

// Two ways to run a shader: as it is and after a command, or on two devices, or both.
struct MismatchSettings {
  const exec::Stage& shader() const { return job.stages.front(); }
  // Whether numbers that the reference cannot decide are compared all the same.
  bool compares_undecided() const { return allow_undefined || tolerance; }

  std::optional<Runner> command;  // Writes the second side's module.
  io::SourceCompiler compiler;    // For a command that writes GLSL or HLSL.
  exec::ExecutorFactory device;
  exec::ExecutorFactory other_device;        // May be empty.
  std::vector<std::string> other_variables;  // The NAME=VALUE that only the other device has.
  exec::ExecutorFactory reference;
  bool needs_device = false;       // Otherwise a command's output can be judged without one.
  bool keeps_device = false;       // One that is open is not opened anew for another input.
  bool trusts_shader = false;      // It is known to be valid for Vulkan, so the reference does not check that.
  exec::Job job{{exec::Stage()}};  // Each candidate gives the first stage its words.
  ProcessLimits limits;            // For the command. The time is each run's limit too.
  uint64_t data_steps = 0;         // The budget of the search for more data than the job gives.
  bool has_found_data = false;     // The job's data came from that search.
  std::optional<double> tolerance;
  bool allow_undefined = false;  // In the input.
  // Nothing is compared if the input has undefined behaviour, or if the devices' subgroups explain the difference.
  bool needs_sure_fault = false;
};

// Keeps each worker's executors open from one comparison to the next. Threads may use it at once.
class Bench {
 public:
  // They know their names after a comparison.
  Executors executors(const MismatchSettings& settings, unsigned worker = 0);
  Comparison comparison(const MismatchSettings& settings, const reduce::Trial& trial);

 private:
  std::mutex mutex_;
  std::deque<std::array<std::unique_ptr<exec::Executor>, 3>> executors_;
};

// How the job launches its first stage, which is `module`, for the definedness analysis.
Result<definedness::Launch> launch_for(const ir::Context& module, const exec::Job& job);

}  // namespace spvshrink::oracle
