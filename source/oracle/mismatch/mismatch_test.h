#pragma once

#include <deque>
#include <mutex>

#include "exec/definedness/hazards.h"
#include "oracle/command/command_line.h"
#include "oracle/mismatch/comparison.h"
#include "reduce/search/reducer.h"

namespace spvshrink::oracle {

// Runs a shader in two ways and compares what it wrote: as it is and after a command, or on two devices. The reference
// says who is wrong, and stands in for the device where that is the command.
class MismatchTest {
 public:
  static constexpr double kDefaultTolerance = 1e-4;

  struct Settings {
    std::optional<CommandLine> command;  // Writes the second side's module.
    exec::ExecutorFactory device;
    exec::ExecutorFactory other_device;  // May be empty.
    exec::ExecutorFactory reference;
    bool needs_device = false;  // Otherwise a command's output can be judged without one.
    std::string entry;
    std::vector<exec::Stage> partners;  // The other stages, which are the same on both sides.
    reflect::SpecValues spec;           // Of the shader alone.
    exec::Inputs inputs;
    ProcessLimits limits;  // For the command. The time is each run's limit too.
    std::optional<double> tolerance;
    bool allow_undefined = false;  // In the input.
    // Nothing is compared if the input has undefined behaviour, or if the devices' subgroups explain the difference.
    bool needs_sure_fault = false;
  };

  explicit MismatchTest(Settings settings) : settings_(std::move(settings)) {}

  // Not to be changed while a comparison runs.
  Settings& settings() { return settings_; }
  const Settings& settings() const { return settings_; }

  // Chooses how to compare from now on, so that the fault which this shader shows is the one that counts. An error from
  // this or the next ones means that nothing can be compared.
  Result<MismatchVerdict> examine(const reduce::Trial& input);
  // Threads may call it at once if each has its own `Trial::worker`.
  Result<MismatchVerdict> compare(const reduce::Trial& trial);
  // With the first side on both.
  Result<MismatchVerdict> compare_with_itself(const reduce::Trial& trial);
  // Without the reference.
  Result<MismatchVerdict> compare_on_device(const reduce::Trial& trial);

  // Nothing unless they differ.
  Result<std::optional<MismatchRuns>> runs(const reduce::Trial& trial);

  // As the reference words it; empty if it meets none.
  std::string undefined_behaviour_in(const reduce::Trial& trial) const;
  // The first side's job, and the stage that the command makes of its shader.
  Result<std::pair<exec::Job, std::optional<exec::Stage>>> sides(const reduce::Trial& trial) const;
  // For `exec::first_difference`, given whether one of the outcomes is the reference's.
  double tolerance(bool has_ranges) const { return has_ranges ? rules_.tolerance : rules_.blind_tolerance; }

  bool searches_on_reference() const { return on_reference_; }
  bool has_device() const { return has_device_; }
  bool has_devices_on_both_sides() const { return !reference_is_a_side_; }
  // They know their names after a comparison.
  Executors executors(unsigned worker = 0);

 private:
  struct Owned {
    std::unique_ptr<exec::Executor> first;
    std::unique_ptr<exec::Executor> second;  // Null if it is the first.
    std::unique_ptr<exec::Executor> reference;
  };

  using Judge = std::function<Result<MismatchVerdict>(Comparison&)>;

  // Runs the command, and lets `judge` compare unless that failed or changed nothing.
  Result<MismatchVerdict> with_comparison(const reduce::Trial& trial, const Judge& judge);
  // Leaves the words empty, and says why, if the command gives no module to compare.
  Result<MismatchVerdict> transform(const reduce::Trial& trial, exec::Stage& stage) const;
  exec::Job job_for(const reduce::Trial& trial) const;
  Result<MismatchVerdict> choose_rules(Comparison& input, const std::stop_token& cancel);
  Result<MismatchVerdict> follow_rules(Comparison& comparison) const;

  Settings settings_;
  ComparisonRules rules_;
  bool on_reference_ = false;
  bool has_device_ = false;
  bool reference_is_a_side_ = false;
  std::mutex mutex_;
  std::deque<Owned> executors_;
};

// How a run with these inputs launches the module, for the definedness analysis.
Result<definedness::Launch> launch_for(const ir::Context& module, const exec::Inputs& inputs,
                                       const reflect::SpecValues& own_spec = {});

}  // namespace spvshrink::oracle
