#include "triage/sorter.h"

#include "oracle/mismatch/translation.h"
#include "triage/compare_input.h"
#include "triage/shrink_bucket.h"
#include "workflow/environment.h"
#include "workflow/subjects/false_failures.h"
#include "workflow/test_checks.h"

namespace spvshrink::triage {
namespace {

oracle::ToolSettings for_sorting(const Settings& settings) {
  oracle::ToolSettings tool = settings.timed_tool();
  tool.runner.screens = true;
  return tool;
}

// Nothing more is to be tried after an error, a stop or a failure.
bool is_settled(const Result<std::optional<Classified>>& sorted) {
  return !sorted || !*sorted || (*sorted)->outcome.kind == Outcome::Kind::Failed;
}

bool shows_a_devices_failure(const oracle::MismatchVerdict& verdict) {
  return verdict.failure == Failure::Kind::Lost || verdict.failure == Failure::Kind::DriverError;
}

}  // namespace

struct Sorter::Subject {
  InputFile& file;
  workflow::Input input;
  const reduce::Options& search;
};

Sorter::Sorter(const Settings& settings, Claim claim)
    : settings_(settings), claim_(std::move(claim)), tool_(for_sorting(settings)) {}

Sorter::Sorted Sorter::sort(InputFile& input, Result<workflow::Input> loaded, const reduce::Options& search,
                            unsigned worker) {
  if (!loaded) return std::optional(Classified{skipped_because(loaded.error().message)});
  input.instructions = loaded->given.instruction_count();
  Subject subject{input, *std::move(loaded), search};
  if (!settings_.passes.empty()) {
    const Settings drawn = with_passes_for(input.path, settings_);
    return drawn.comparing ? compare(subject, drawn, worker) : try_tool(subject, drawn);
  }
  if (settings_.comparing) return compare(subject, settings_, worker);
  Sorted sorted = classify(subject.input, tool_, devices_, settings_, search.stop);
  return sorted && *sorted ? shrink_if_claimed(**std::move(sorted), subject, settings_, "") : sorted;
}

Sorter::Sorted Sorter::sort_afresh(InputFile& input, workflow::Input loaded, const reduce::Options& search) {
  Subject subject{input, std::move(loaded), search};
  return try_tool(subject, settings_);
}

Sorter::Sorted Sorter::compare(Subject& subject, const Settings& settings, unsigned worker) {
  const std::stop_token& stop = subject.search.stop;
  Result<std::optional<Compared>> compared = std::optional<Compared>();
  if (settings.comparing->screening)
    compared = screen_input(subject.file, subject.input, settings, bench_, worker, stop);
  if (compared && !*compared) {
    Result<Compared> in_full = compare_input(subject.file, subject.input, settings, subject.search);
    if (!in_full) compared = in_full.error();
    if (in_full) *compared = *std::move(in_full);
  }
  if (stop.stop_requested()) return std::optional<Classified>();
  if (!compared) return Error{subject.file.path + ": " + compared.error().message};
  auto& [classified, verdict] = **compared;
  if (classified.outcome.kind != Outcome::Kind::Skipped || verdict.agrees())
    return std::optional(std::move(classified));

  // The command and the drivers get a script's shaders one by one.
  const ir::Case& given = subject.input.given;
  for (const ir::Case::Stage& stage : given.stages) {
    Subject part{subject.file, given.is_module() ? subject.input : workflow::Input{ir::Case(stage.words)},
                 subject.search};
    if (stage.is_removed() || !admission_of(part.input, settings)) continue;
    Sorted by_commands = try_commands(part, settings, verdict);
    if (is_settled(by_commands)) return by_commands;
    // That reason has the command's own words.
    if ((*by_commands)->ignores_input) classified = **std::move(by_commands);
    if (Sorted sorted = try_drivers(part, settings, verdict); is_settled(sorted)) return sorted;
  }
  return stop.stop_requested() ? std::nullopt : std::optional(std::move(classified));
}

// A tool's failure is that of its last command, so each in turn is the last.
Sorter::Sorted Sorter::try_commands(Subject& subject, const Settings& settings,
                                    const oracle::MismatchVerdict& verdict) {
  Settings shorter = settings;
  oracle::Chain commands;
  for (const oracle::CommandLine& line : settings.tool.commands()) {
    commands.push_back(line);
    shorter.tool.runner = settings.tool.runner.with_commands(commands);
    Sorted sorted = try_tool(subject, shorter);
    if (is_settled(sorted) || (*sorted)->ignores_input) return sorted;
  }
  // The output may break only rules of Vulkan, which the input obeys, since it has run.
  const bool was_refused =
      verdict.kind == oracle::MismatchVerdict::Kind::SecondFailed && verdict.failure == Failure::Kind::Unsupported;
  if (!was_refused || !shorter.tool.checks_output() || !shorter.tool.output_rules->target_env.empty())
    return std::optional(Classified());
  shorter.tool.output_rules = workflow::loosest_vulkan_rules(*shorter.tool.output_rules);
  shorter.search.validation = shorter.tool.output_rules;
  return try_tool(subject, shorter);
}

Sorter::Sorted Sorter::try_drivers(Subject& subject, const Settings& settings, const oracle::MismatchVerdict& verdict) {
  const oracle::MismatchSettings& test = settings.comparing->test;
  if (test.command && !shows_a_devices_failure(verdict)) return std::optional(Classified());
  Subject given = subject;
  if (test.command && verdict.kind == oracle::MismatchVerdict::Kind::SecondFailed) {
    const Result<oracle::Translation> made =
        oracle::translator_for(*test.command, settings.timed_tool().runner.limits, settings.reading.source.entry,
                               test.compiler)({subject.input.given, 0, subject.search.stop});
    if (made && made->ending == oracle::Translation::Ending::Module)
      given.input = {ir::Case(ir::serialize(made->module))};
  }
  Settings on_driver = settings;
  on_driver.shrinks_commands = false;
  on_driver.skip_invalid = true;
  on_driver.passes.clear();
  for (const DriverTool& driver : settings.comparing->drivers) {
    if (driver.job && !(shows_a_devices_failure(verdict) &&
                        steps_of_clean_run(*driver.job, given.input.given, settings.timeout(), subject.search.stop)))
      continue;
    on_driver.tool = driver.tool;
    on_driver.driver = driver.device;
    on_driver.write_script = driver.write_script;
    on_driver.executed_job = driver.job;
    const std::string culprit = driver_name(driver.device) + (driver.job ? ", running" : ", compiling");
    if (Sorted sorted = try_tool(given, on_driver, culprit); is_settled(sorted)) return sorted;
  }
  return std::optional(Classified());
}

Sorter::Sorted Sorter::try_tool(Subject& subject, const Settings& settings, const std::string& culprit) {
  oracle::ToolSettings fresh = settings.timed_tool();
  fresh.keeps_device = false;
  oracle::Tool tool(std::move(fresh));
  oracle::KeptDevices devices(tool);
  Sorted sorted = classify(subject.input, tool, devices, settings, subject.search.stop);
  return sorted && *sorted ? shrink_if_claimed(**std::move(sorted), subject, settings, culprit) : sorted;
}

Sorter::Sorted Sorter::shrink_if_claimed(Classified failed, Subject& subject, const Settings& settings,
                                         const std::string& culprit) {
  if (!claim_ || failed.outcome.kind != Outcome::Kind::Failed) return std::optional(std::move(failed));
  const std::string signature = failed.outcome.text;
  // A fuzzer keeps what it has seen, and its next run shrinks that.
  const auto when_stopped = [&] { return settings.fuzzing ? std::optional(failed) : std::nullopt; };
  const Result<ir::Admission> admitted = admission_of(subject.input, settings);
  const bool is_false = admitted && ignores_its_input(signature, subject, settings);
  if (subject.search.stop.stop_requested()) return admitted ? when_stopped() : std::nullopt;
  if (!admitted) return std::optional(Classified{skipped_because(admitted.error().message)});
  if (is_false)
    return std::optional(Classified{.outcome = skipped_for_now(workflow::kFailsWithoutSpirv + (": " + signature)),
                                    .ignores_input = true});
  if (failed.outcome.weak && !culprit.empty()) failed.outcome.text += " (" + culprit + ")";
  if (!claim_(failed.outcome.text, subject.file)) return std::optional(std::move(failed));

  Result<Finding> finding =
      shrink_failure(subject.file.path, subject.input, *admitted, signature, settings, subject.search);
  if (subject.search.stop.stop_requested()) return when_stopped();
  if (!finding) return Error{subject.file.path + ": " + finding.error().message};
  finding->evidence.signature = failed.outcome.text;
  failed.finding = *std::move(finding);
  return std::optional(std::move(failed));
}

// There is no --match to overrule this, so a command that takes an empty shader gets the benefit of the doubt.
bool Sorter::ignores_its_input(const std::string& signature, const Subject& subject, const Settings& settings) {
  if (const std::lock_guard lock(mutex_); is_false_.contains(signature)) return is_false_.at(signature);
  const std::stop_token& stop = subject.search.stop;
  const ir::Case& given = subject.input.given;
  oracle::Tool tool(settings.timed_tool());
  const Result<oracle::ToolRun> run = tool.run(ir::Case(workflow::empty_shader(given.words()[1])), stop);
  const bool is_false =
      run && run->signature.text == signature && workflow::fails_without_spirv(given, signature, tool, stop);
  const std::lock_guard lock(mutex_);
  return is_false_[signature] = is_false;
}

}  // namespace spvshrink::triage
