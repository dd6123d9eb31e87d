#pragma once

#include <deque>
#include <mutex>

#include "exec/definedness/hazards.h"
#include "exec/executor.h"
#include "oracle/command/command_line.h"
#include "reduce/search/reducer.h"

namespace spvshrink::oracle {

// Runs a compute shader in two ways and compares what it wrote: as it is and after a command, or on two devices.
class MismatchTest {
 public:
  struct Settings {
    std::optional<CommandLine> command;  // Writes the second side's module.
    exec::ExecutorFactory device;
    exec::ExecutorFactory other_device;  // May be empty.
    std::string entry;
    exec::Inputs inputs;
    ProcessLimits limits;  // For the command. The time is each run's limit too.
    double tolerance = 0;
  };

  struct Verdict {
    bool differs = false;
    // The first difference, or why there is none.
    std::string explanation;
    // Set if a run failed.
    exec::Verdict failure = exec::Verdict::Done;
    std::string command_output;
    bool timed_out = false;
  };

  using Devices = std::vector<std::unique_ptr<exec::Executor>>;

  explicit MismatchTest(Settings settings) : settings_(std::move(settings)) {}

  // Not to be changed while a comparison runs.
  Settings& settings() { return settings_; }

  // Threads may call it at once if each has its own `Trial::worker`. An error means that nothing can be compared.
  Result<Verdict> compare(const reduce::Trial& trial);
  // The same, with the first side on both.
  Result<Verdict> compare_with_itself(const reduce::Trial& trial);

  // The first side's device and the second's, if it has its own. They know their names after a comparison.
  Devices& devices(unsigned worker = 0);

 private:
  // Leaves the words empty, and says why, if the command gives no module to compare.
  Result<Verdict> transform(const reduce::Trial& trial, exec::Stage& stage) const;
  Result<Verdict> run_both(const reduce::Trial& trial, exec::Stage second_stage, exec::Executor& second_device);

  exec::Stage first_stage(const reduce::Trial& trial) const {
    return {{trial.words.begin(), trial.words.end()}, settings_.entry};
  }

  Settings settings_;
  std::mutex mutex_;
  std::deque<Devices> devices_;
};

// How a run with these inputs launches the module, for the definedness analysis.
Result<definedness::Launch> launch_for(const ir::Context& module, const exec::Inputs& inputs);

}  // namespace spvshrink::oracle
