#pragma once

#include <set>

#include "exec/executor.h"
#include "exec/results.h"
#include "oracle/mismatch/translation.h"
#include "oracle/mismatch/verdict.h"

namespace spvshrink::oracle {

// One thread's executors. The sides may be one and the same, and either may be a reference itself.
struct Executors {
  bool are_devices() const { return !first.is_reference() && !second.is_reference(); }

  exec::Executor& first;
  exec::Executor& second;
  exec::Executor& reference;
};

// The reference's limits are in steps, so that a verdict is the same on any machine.
constexpr uint64_t kAFewTimes = 4;
constexpr uint64_t kStepsInASecond = 30'000'000;         // Roughly.
constexpr uint64_t kSpareSteps = kStepsInASecond / 100;  // They take about as long as starting a command.

// What a difference must be like to count.
struct Standard {
  double tolerance = 0;        // Where the reference gives ranges.
  double blind_tolerance = 0;  // Where it does not.
  std::set<Doubt> doubts;      // With any other, nothing is compared.
  // For the reference: what a shader may take, and what its output may take beyond a few times as much as it did.
  uint64_t steps = UINT64_MAX;
  uint64_t spare_output_steps = 0;
  bool allows_undefined_values = true;  // In the shader's outputs, where they count as undecided.
  bool is_patient = true;               // The output gets far more than that.
  bool watches_clock =
      true;  // The job's time limit holds for the shader's run on the reference. Never for the output's.
  bool trusts_shader = false;  // As in `MismatchSettings`.
};

// The runs of one shader, and of what a command makes of it, each made when it is first needed.
class Comparison {
 public:
  // The trial's words take the place of the job's first. Without a translator, both sides run those.
  Comparison(Executors executors, exec::Job job, Translator translator, const reduce::Trial& trial);

  // The same shader and the same output of the command, on other data.
  Comparison on_data(exec::Inputs inputs);

  // Runs the command once. It gives the verdict if that settles it.
  const std::optional<MismatchVerdict>& translate();

  // Judges the command, with no device. A subgroup size of 0 is the job's.
  MismatchVerdict on_reference(const Standard& standard, uint32_t subgroup_size = 0);
  // Compares the sides, and asks the reference who is wrong.
  MismatchVerdict on_devices(const Standard& standard);
  // Only compares the sides.
  MismatchVerdict blind(const Standard& standard);
  // Why the shader could show nothing by this standard, if the reference alone can tell.
  std::optional<MismatchVerdict> objection(const Standard& standard, uint32_t subgroup_size = 0);
  // If it is set, no candidate can run, and no verdict counts.
  const std::optional<Error>& error() const { return error_; }

  const Executors& executors() const { return executors_; }
  const exec::Job& job() const { return job_; }
  // On the second side it takes the place of the job's first stage.
  const std::optional<exec::Stage>& output() const { return output_; }
  // The two that a verdict found to differ.
  std::array<exec::Outcome, 2> outcomes(const Standard& standard);
  // How much the runs so far had to compare: by the reference if it can tell, else by a device. The blocks are apart.
  std::pair<exec::Extent, std::vector<exec::ReachedBlock>> measure();
  // Of the first device that has run, or else 0.
  uint32_t subgroup_size() const { return first_ ? first_->subgroup_size : second_ ? second_->subgroup_size : 0; }
  bool has_command() const { return static_cast<bool>(translator_); }
  // The most that a finished run of the reference took: on the shader, and on the output.
  std::array<uint64_t, 2> steps_taken() const;

 private:
  enum class Module : uint8_t { Input, Output };

  bool goes_through_compiler(const ir::Module& output);
  exec::Outcome run(exec::Executor& executor, Module module, exec::Inputs inputs, const exec::Outcome* earlier);
  const exec::Outcome& expected(Module module, uint32_t subgroup_size, const Standard& standard);
  const exec::Outcome& first_side(const Standard& standard);
  const exec::Outcome& second_side(const Standard& standard);
  MismatchVerdict unfinished_output(const exec::Outcome& before, const exec::Outcome& after,
                                    const Standard& standard) const;
  // For an output that has undefined behaviour other than a race.
  bool spoils_only_what_is_undecided(const exec::Outcome& before, const Standard& standard);
  // Where the standard asks for it, a difference in what the reference cannot decide takes the place of `otherwise`.
  MismatchVerdict or_in_undecided(MismatchVerdict otherwise, const exec::Outcome& right, const exec::Outcome& first,
                                  const exec::Outcome& second, const Standard& standard) const;
  MismatchVerdict compare_sides(const Standard& standard, double tolerance);
  MismatchVerdict assign_blame(MismatchVerdict difference, const Standard& standard);
  Blame::Second blame_second(const Standard& standard);

  Executors executors_;
  exec::Job job_;
  Translator translator_;
  unsigned worker_;
  std::stop_token cancel_;
  std::optional<Error> error_;
  std::optional<MismatchVerdict> settled_;
  std::optional<exec::Stage> output_;
  bool is_compiled_here_ = false;
  std::map<std::pair<Module, uint32_t>, exec::Outcome> expected_;  // By subgroup size.
  std::optional<exec::Outcome> first_;
  std::optional<exec::Outcome> second_;
};

}  // namespace spvshrink::oracle
