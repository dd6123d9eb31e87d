#include "triage/compare_input.h"

#include "ir/views.h"
#include "reflect/entry_points.h"
#include "workflow/subjects/mismatch.h"
#include "workflow/subjects/mismatch_script.h"

namespace spvshrink::triage {
namespace {

using oracle::MismatchTest;

Outcome outcome_of(const workflow::Refusal& refusal) {
  return refusal.cause == workflow::Refusal::Cause::NotInteresting ? Outcome() : skipped_because(refusal.reason);
}

// An outcome, if the module cannot be run.
std::optional<Outcome> choose_entry_point(workflow::Task& task, MismatchTest::Settings& test,
                                          const Settings& settings) {
  Result<ir::Admission> admitted = admission_of(task.input, settings);
  if (!admitted) return skipped_because(admitted.error().message);
  if (task.options.validation) task.options.validation = admitted->rules_for_candidates();
  const ir::Context module(task.input.module);
  const Result<ir::Index> entry = reflect::select_entry_point(module, settings.source.entry);
  if (!entry) return skipped_because(entry.error().message);
  test.entry = ir::EntryPoint(module[*entry]).name();
  return std::nullopt;
}

// An outcome, unless a RUN shows a mismatch and has become the task.
std::optional<Outcome> choose_run(workflow::Task& task, MismatchTest::Settings& test, const Settings& settings) {
  const Result<std::optional<workflow::Refusal>> refusal = workflow::take_first_mismatch(task, test, settings.scripts);
  if (!refusal) return skipped_because(refusal.error().message);
  return *refusal ? std::optional(outcome_of(**refusal)) : std::nullopt;
}

Result<Classified> compare_task(workflow::Task& task, const std::string& path, const Settings& settings) {
  const Comparing& comparing = settings.comparing.value();
  MismatchTest::Settings test = comparing.test;
  test.needs_sure_fault = true;
  const workflow::RunPolicy policy{settings.repetition, test.limits.seconds, kDefaultTimeout};
  test.limits.seconds = policy.timeout.value_or(policy.first_timeout);
  if (std::optional<Outcome> outcome = (task.input.script ? choose_run : choose_entry_point)(task, test, settings))
    return Classified{*std::move(outcome)};

  OriginTracker tracker(task.input.words);
  task.options.on_improvement = [&](ir::WordSpan best) {
    tracker.follow(best);
    return Status();
  };
  std::optional<workflow::MismatchFinding> shown;
  const auto on_finding = [&](workflow::MismatchFinding finding) {
    shown = std::move(finding);
    return Status();
  };
  Result<workflow::Outcome> outcome =
      workflow::shrink(task, *workflow::mismatch_subject(task, std::move(test), policy, {.on_finding = on_finding}));
  if (!outcome) return outcome.error();
  if (outcome->refusal) return Classified{outcome_of(*outcome->refusal)};
  if (!shown) return Classified{skipped_because("the results differed, but no longer did once the shader was shrunk")};

  const reduce::Reduction& reduction = outcome->reduction.value();
  Finding finding{.source = path,
                  .input = task.input.words,
                  .evidence = wrong_result_evidence(*shown, reduction, comparing.recheck)};
  if (reduction.words != task.input.words)
    finding.lines = source_lines(task.input.words, task.input.with_lines(), tracker, reduction.words);
  finding.outcome = *std::move(outcome);
  return Classified{{Outcome::Kind::Failed, finding.evidence.signature, finding.evidence.weak}, std::move(finding)};
}

}  // namespace

Result<std::optional<Classified>> compare_input(InputFile& input, const Settings& settings,
                                                const std::stop_token& stop) {
  Result<workflow::Input> loaded = load_shader(input.path, settings);
  if (!loaded) return std::optional(Classified{skipped_because(loaded.error().message)});
  input.instructions = ir::count_instructions(loaded->words);
  workflow::Task task{*std::move(loaded), settings.search, workflow::Scrutiny::Brief};
  task.options.jobs = 1;
  task.options.stop = stop;
  task.no_undef = settings.no_undef;
  Result<Classified> compared = compare_task(task, input.path, settings);
  if (stop.stop_requested()) return std::optional<Classified>();
  if (!compared) return Error{input.path + ": " + compared.error().message};
  return std::optional(*std::move(compared));
}

}  // namespace spvshrink::triage
