#include "workflow/workflow.h"

#include <algorithm>

#include "support/deadline.h"
#include "workflow/no_undef.h"
#include "workflow/test_checks.h"

namespace spvshrink::workflow {
namespace {

std::optional<std::chrono::duration<double>> time_left(const Task& task) {
  if (!task.options.max_time) return std::nullopt;
  return std::chrono::duration<double>(std::max(0.0, task.options.max_time->count() - task.seconds_spent()));
}

Result<reduce::Reduction> search(Task& task, const reduce::Test& test) {
  reduce::Options options = task.options;
  options.max_time = time_left(task);
  // The step limit covers the check of the result, so the search leaves a call for it.
  if (task.scrutiny == Scrutiny::Full && options.step_limit > size_t{1}) --*options.step_limit;
  task.events.on_search_start();
  return reduce::reduce(std::move(task.input.module), test, options);
}

void check_for_undef(const Task& task, Outcome& outcome) {
  const Result<ir::Module> result = ir::parse(outcome.reduction->words);
  outcome.keeps_undef = result && has_undef(*result);
  if (outcome.keeps_undef)
    task.events.on_warning("the result keeps an OpUndef of the input, which could not be removed");
}

}  // namespace

Result<bool> Subject::test_before_search(const reduce::Trial& trial) {
  ++calls_;
  return test(trial);
}

Result<std::optional<Refusal>> Subject::confirm(const reduce::Trial& input) {
  const Result<bool> interesting = test_before_search(input);
  if (!interesting) return interesting.error();
  return *interesting ? std::nullopt : std::optional(Refusal{"the input does not pass the test"});
}

Result<Outcome> shrink(Task& task, Subject& subject) {
  const std::stop_token stop = task.options.stop;
  if (stop.stop_requested()) return Outcome();
  Result<std::optional<Refusal>> refusal = subject.confirm({task.input.words, 0, stop});
  if (stop.stop_requested()) return Outcome();
  if (!refusal) return refusal.error();
  if (*refusal) return Outcome{*std::move(refusal)};

  Status status = subject.calibrate();
  if (status) status = task.events.on_confirmed();
  if (status && task.no_undef) status = avoid_undef(task, subject);
  if (!status) return status.error();

  const Deadline deadline(stop, task.scrutiny == Scrutiny::Full ? time_left(task) : std::nullopt);
  TestChecks checks(task, subject);
  if (status = checks.before_search(deadline.token()); !status) return status.error();
  Result<reduce::Reduction> reduction = search(task, checks.search_test());
  if (!reduction) return reduction.error();

  Outcome outcome{.reduction = *std::move(reduction)};
  status = task.events.on_search_end(outcome.reduction->words);
  if (task.no_undef) check_for_undef(task, outcome);
  if (status) status = checks.after_search(outcome);
  outcome.timeouts = subject.timeouts();
  if (status) status = task.events.on_checked(outcome);
  if (status) status = subject.conclude(outcome.reduction->words);
  return status ? Result<Outcome>(std::move(outcome)) : status.error();
}

}  // namespace spvshrink::workflow
