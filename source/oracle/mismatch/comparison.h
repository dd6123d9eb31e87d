#pragma once

#include <map>

#include "exec/executor.h"
#include "oracle/mismatch/verdict.h"

namespace spvshrink::oracle {

// One thread's executors. The sides may be one and the same, and either may be a reference itself.
struct Executors {
  exec::Executor& first;
  exec::Executor& second;
  exec::Executor& reference;
};

// How comparisons are made. What the input shows settles it for all candidates.
struct ComparisonRules {
  bool asks_reference = true;
  bool allows_undefined = false;
  bool counts_undefined_output = false;     // On the reference, a command that adds undefined behaviour is wrong.
  bool counts_subgroup_differences = true;  // Those that two devices may have rightly.
  double tolerance = 0;                     // Where the reference gives ranges.
  double blind_tolerance = 0;               // Where it does not.
  double reference_seconds = 0;
  uint32_t subgroup_size = 0;  // The first device's, once that is known.
  Blame kept;                  // If it names anyone, a difference counts only with the same blame.
};

// What a mismatch consists of.
struct MismatchRuns {
  exec::Job job;
  std::optional<exec::Stage> transformed;  // On the second side it takes the place of the job's first stage.
  exec::Outcome first;
  exec::Outcome second;
};

// The runs of one shader, and of what a command made of it, each made when it is first needed.
class Comparison {
 public:
  Comparison(Executors executors, exec::Job job, std::optional<exec::Stage> transformed, std::stop_token cancel)
      : executors_(executors), job_(std::move(job)), transformed_(std::move(transformed)), cancel_(std::move(cancel)) {}

  // Needs a transformed shader, and no device.
  Result<MismatchVerdict> on_reference(const ComparisonRules& rules);
  Result<MismatchVerdict> on_devices(const ComparisonRules& rules);

  // After one of the two has found a difference.
  MismatchRuns runs(const ComparisonRules& rules);
  // Of the first device that has run.
  std::optional<uint32_t> subgroup_size() const;
  // Whether the reference ran out of time on the shader or, if that is to count, met undefined behaviour in it.
  bool reference_gave_up(bool also_on_undefined) const;
  bool output_is_undefined() const;

 private:
  enum class Module : uint8_t { Original, Transformed };

  bool any_expected(Module module, exec::Verdict verdict) const;
  // These throw `Error` if no job can run.
  exec::Outcome run(exec::Executor& executor, Module module, exec::Inputs inputs, const exec::Outcome* earlier) const;
  const exec::Outcome& expected(Module module, uint32_t subgroup_size, const ComparisonRules& rules);
  const exec::Outcome& first_side(const ComparisonRules& rules);
  const exec::Outcome& second_side(const ComparisonRules& rules);
  MismatchVerdict compare_expected(uint32_t subgroup_size, const ComparisonRules& rules);
  MismatchVerdict compare_sides(const ComparisonRules& rules);
  MismatchVerdict assign_blame(MismatchVerdict difference, const ComparisonRules& rules);
  Blame::Second blame_second(const ComparisonRules& rules);

  Executors executors_;
  exec::Job job_;
  std::optional<exec::Stage> transformed_;
  std::stop_token cancel_;
  std::map<std::pair<Module, uint32_t>, exec::Outcome> expected_;  // By subgroup size.
  std::optional<exec::Outcome> first_;
  std::optional<exec::Outcome> second_;
};

}  // namespace spvshrink::oracle
