#include "triage/classify.h"

#include <fmt/core.h>

#include "amber/case/script_case.h"
#include "exec/reference/reference.h"
#include "fossil/pipelines.h"
#include "report/bucket_files.h"
#include "support/foreign_text.h"
#include "support/hash.h"
#include "support/paths.h"
#include "workflow/subjects/false_failures.h"
#include "workflow/subjects/pass_flags.h"

namespace spvshrink::triage {
namespace {

// A report has the path in a column of its own.
std::string_view without_path(std::string_view message, const std::string& path) {
  if (message.starts_with(path + "#")) return after(message, ": ");
  return message.starts_with(path + ": ") ? message.substr(path.size() + 2) : message;
}

// Nothing if it was a stop that kept the validator from accepting the input.
std::optional<Outcome> skipped_as_invalid(const Error& error, const std::stop_token& stop) {
  return stop.stop_requested() ? std::nullopt : std::optional(skipped_because(error.message));
}

std::optional<Outcome> outcome_of(const oracle::ToolRun& run, const oracle::Tool& tool, const ir::Case& input) {
  switch (run.verdict) {
    case oracle::ToolRun::Verdict::Passed:
      return Outcome();
    case oracle::ToolRun::Verdict::Failed:
      if (amber::source_of(input) != nullptr && run.fails_an_expect()) return skipped_because(amber::kExpectIsNoTest);
      return Outcome{Outcome::Kind::Failed, run.signature.text, run.signature.weak};
    case oracle::ToolRun::Verdict::FailedEarly:
      return skipped_for_now("a command before the last failed: " + run.signature.text);
    case oracle::ToolRun::Verdict::NoModule:
      return skipped_for_now("the command wrote no SPIR-V to @out");
    case oracle::ToolRun::Verdict::Unjudged:
      return skipped_for_now(last_part(trimmed(run.process.err), '\n'));
    case oracle::ToolRun::Verdict::TimedOut:
      return skipped_because(fmt::format("timed out after {:g} s", tool.settings().runner.limits.seconds.value_or(0)));
    case oracle::ToolRun::Verdict::Unsupported:
      return skipped_because(run.own_failure
                                 ? without_path(run.own_failure->text, oracle::kShaderStem + input.extension())
                                 : last_part(trimmed(run.process.err), '\n'));
    case oracle::ToolRun::Verdict::Cancelled:
      break;
  }
  return std::nullopt;
}

}  // namespace

Outcome skipped_because(std::string_view reason) {
  constexpr size_t kLongestReason = 300;
  const std::string text = printable(reason);
  return {Outcome::Kind::Skipped, std::string(shortened(before(text, "\n"), kLongestReason))};
}

Outcome skipped_for_now(std::string_view reason) {
  Outcome outcome = skipped_because(reason);
  outcome.provisional = true;
  return outcome;
}

oracle::ToolSettings excusing_as(const std::optional<ir::ValidatorOptions>& input_rules, oracle::ToolSettings tool) {
  if (input_rules && tool.output_rules) tool.output_rules->skip_debug_info = input_rules->skip_debug_info;
  return tool;
}

workflow::Task task_for(workflow::Input input, const Settings& settings, const reduce::Options& search) {
  return {.input = std::move(input),
          .options = search,
          .scrutiny = workflow::Scrutiny::Brief,
          .smallest = settings.smallest,
          .no_undef = settings.no_undef,
          .rules_for_faults = settings.rules_for_faults};
}

Result<ir::Admission> admission_of(const workflow::Input& input, const Settings& settings) {
  std::optional<ir::ValidatorOptions> rules = settings.search.validation;
  if (rules && settings.environment_is_ours && fossil::holds_archive(input.given)) rules->target_env.clear();
  return rules ? workflow::admit_stages(input.given, *rules) : ir::Admission();
}

Result<workflow::Input> load_shader(const std::string& path, const Settings& settings) {
  // Opening a pipe would wait for a writer.
  if (is_stream(path)) return Error{"not a regular file"};
  Result<workflow::Input> input = workflow::read_case(path, settings.reading);
  if (!input) return Error{std::string(without_path(input.error().message, path))};
  if (const Status suits = settings.comparing ? Status() : check_names_suit_report(input->given); !suits)
    return suits.error();
  if (!input->given.stages.empty() || fossil::holds_archive(input->given)) return input;
  return Error{input->left_out.empty() ? "the script has no shader to shrink" : input->left_out.front()};
}

Settings with_passes_for(const std::string& path, Settings settings) {
  if (settings.passes.empty()) return settings;
  oracle::Runner& runner = settings.tool.runner;
  runner = runner.with_commands(
      workflow::with_drawn_passes(runner.commands(), settings.passes, hash_text(last_part(path, '/'))));
  if (settings.comparing) settings.comparing->test.command = runner;
  if (settings.comparing && settings.comparing->screening) settings.comparing->screening->command = runner;
  return settings;
}

std::optional<uint64_t> steps_of_clean_run(exec::Job job, const ir::Case& shader, double seconds,
                                           const std::stop_token& stop) {
  job.stages.front().words = shader.words();
  job.inputs.timeout = std::chrono::duration<double>(seconds);
  job.inputs.validate = true;
  const exec::Outcome outcome = exec::reference::run_watched(job, nullptr, stop);
  return outcome.done() && outcome.indecision.empty() ? std::optional(outcome.course.steps) : std::nullopt;
}

Result<std::optional<Classified>> classify(workflow::Input& input, oracle::Tool& tool, oracle::KeptDevices& devices,
                                           const Settings& settings, const std::stop_token& stop) {
  oracle::KeptDevices::Doubt doubt;
  const auto classified = [&](std::optional<Outcome> outcome) {
    return outcome ? std::optional(Classified{.outcome = *std::move(outcome), .doubt = doubt}) : std::nullopt;
  };
  const ir::Case& given = input.given;
  // Validating takes longer than building most pipelines, and `run` does it before it blames a driver.
  const bool validates_first = settings.skip_invalid && !fossil::holds_archive(given);
  if (const Result<ir::Admission> admitted = validates_first ? admission_of(input, settings) : ir::Admission();
      !admitted)
    return classified(skipped_as_invalid(admitted.error(), stop));
  // A flaky failure gets every chance to show.
  for (unsigned attempt = 1;; ++attempt) {
    Result<oracle::ToolRun> run = devices.screen(given, doubt, stop);
    if (run && !run->signature.text.empty() &&
        workflow::lower_refused_version(input, tool, settings.search.validation, stop))
      run = tool.run(given, stop);
    // Neither the command nor the next one is to blame for what was wrong already.
    if (run && run->verdict == oracle::ToolRun::Verdict::Failed &&
        (run->wrote_invalid_module() || settings.tool.commands().size() > 1)) {
      const Result<ir::Admission> admitted = admission_of(input, settings);
      if (!admitted) return classified(skipped_as_invalid(admitted.error(), stop));
      if (admitted->excused && run->wrote_invalid_module())
        run = oracle::Tool(excusing_as(admitted->rules, tool.settings())).run(given, stop);
    }
    if (!run) return Error{"cannot run the command: " + run.error().message};
    if (run->verdict != oracle::ToolRun::Verdict::Passed || attempt >= settings.repetition.repeat)
      return classified(outcome_of(*run, tool, given));
  }
}

}  // namespace spvshrink::triage
