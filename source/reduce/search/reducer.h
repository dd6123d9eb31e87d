#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "ir/case.h"
#include "ir/validator.h"
#include "reduce/opportunity.h"

namespace spvshrink::reduce {

// One run of the interestingness test.
struct Trial {
  const ir::Case& candidate;
  unsigned worker = 0;     // Below `Options::jobs`. No two running trials share one.
  std::stop_token cancel;  // Requested when the answer is no longer wanted; it is then ignored.
  bool is_polish = false;  // But for ids and order, the candidate is one that has passed.
};

// True if the candidate is interesting; an error ends the reduction. With one job it runs on the caller's thread.
using Test = std::function<Result<bool>(const Trial&)>;

struct Progress {
  size_t instructions = 0;  // Of the best case so far.
  size_t calls = 0;
  double seconds = 0;
  std::string finder;  // Whose candidate is being tested.
};

struct Options {
  std::vector<Finder> finders = builtin_finders();
  std::vector<ir::CaseFinder> case_finders{ir::kCaseFinders.begin(), ir::kCaseFinders.end()};
  StockPasses stock_passes;  // Optional.
  unsigned jobs = 1;
  std::string failure_message;  // What the failure says on the input, if anything. It only orders the candidates.

  // Without it the validator is never called, and a candidate only has to parse.
  std::optional<ir::ValidatorOptions> validation = ir::ValidatorOptions();
  bool fail_on_validation_error = false;
  ir::Id target_function = ir::Id::None;  // If set, only this function's body changes.
  bool keep_interface = false;            // Entry points, their inputs and outputs, and resources stay.
  transform::Placeholder placeholders = transform::Placeholder::Undef;
  // A further condition that a candidate must meet before it is validated and tested. Optional. With several jobs
  // it runs on other threads, several at once, each with a context of its own.
  std::function<bool(const ir::Context&, size_t stage)> admit;

  std::optional<size_t> step_limit;  // Test calls.
  std::optional<std::chrono::duration<double>> max_time;
  std::stop_token stop;

  // Both are optional and run on the caller's thread. An error from `on_improvement` ends the reduction.
  std::function<Status(const ir::Case& best)> on_improvement;
  std::function<void(const Progress&)> on_progress;

  // For finders from outside; optional, and run on the caller's thread. An error from either ends the reduction. The
  // first is asked after finders have run, the second when the validator had to stop a finder's candidate.
  std::function<Status()> check_finders;
  std::function<Status(const std::string& finder, const std::string& complaint)> on_invalid;
};

struct FinderStatistics {
  std::string name;
  size_t calls = 0;
  size_t successes = 0;
  size_t instructions_removed = 0;
  size_t invalid = 0;  // Candidates that the validator had to stop, which is a fault of the finder.
};

struct SizeAtTime {
  double seconds = 0;
  size_t calls = 0;
  size_t instructions = 0;
};

struct Statistics {
  size_t calls = 0;              // Those that one job would have made.
  size_t speculative_calls = 0;  // Further ones, made ahead and never needed.
  size_t validations = 0;
  double seconds = 0;
  double test_seconds = 0;  // This and the next are summed over jobs.
  double validator_seconds = 0;
  std::vector<FinderStatistics> finders;
  std::vector<SizeAtTime> history;  // The input, then every improvement.
};

enum class Ending : uint8_t { Minimal, StepLimit, TimeLimit, Stopped };

struct Reduction {
  ir::Case result;  // The input itself if nothing shrank.
  Ending ending = Ending::Minimal;
  Statistics statistics;
  std::vector<std::string> needed;  // The parts of a pipeline and its state without which the test was seen to fail.
};

// Shrinks `input`, which the caller has found valid and interesting. Its stages and the edits of its state take turns
// until none gives. Separate reductions share nothing.
Result<Reduction> reduce(ir::Case input, const Test& test, const Options& options);

}  // namespace spvshrink::reduce
