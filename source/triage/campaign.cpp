#include "triage/campaign.h"

#include <fmt/format.h>

#include "report/reproducer.h"
#include "support/foreign_text.h"
#include "support/hash.h"
#include "support/paths.h"

namespace spvshrink::triage {
namespace {

// Whether the validator is on, and its rules.
std::string validation_conditions(const Settings& settings) {
  const ir::ValidatorOptions rules = settings.search.validation.value_or(settings.rules_for_faults);
  std::string text = (settings.search.validation ? "" : "none/") + rules.target_env + "/";
  for (const ir::ValidatorSwitch& rule : ir::kValidatorSwitches) text += rules.*rule.member ? '1' : '0';
  return text;
}

std::string conditions_of(const Settings& settings, uint64_t command_files) {
  const oracle::ToolSettings& tool = settings.tool;
  std::string conditions = fmt::format(
      "signatures={} program={:x} driver={} memory={} hang={} cwd={} repeat={} validation={} stage={} entry={}",
      oracle::kSignatureKind, command_files, settings.driver, tool.runner.limits.memory_bytes.value_or(0),
      tool.hang_is_failure ? settings.timeout() : 0, tool.runner.place() == oracle::Runner::Place::OurFolder,
      settings.repetition.repeat, validation_conditions(settings), settings.reading.source.stage,
      settings.reading.source.entry);
  for (const std::string& folder : settings.reading.source.include_folders) conditions += " -I" + folder;
  for (const std::string& macro : settings.reading.source.defines) conditions += " -D" + macro;
  if (settings.smallest) conditions += " --smallest";
  if (settings.no_undef) conditions += " --no-undef";
  if (settings.shrinks_commands) conditions += " --shrink-args";
  if (settings.fuzzing) conditions += fmt::format(" shaders={}", settings.fuzzing->seed);
  // A mismatch's bucket depends on how far it shrinks.
  if (const reduce::Options& search = settings.search; settings.comparing) {
    const exec::Inputs& inputs = settings.comparing->test.job.inputs;
    conditions +=
        fmt::format(" seed={} groups={} size={} steps={} time={} interface={}", inputs.seed,
                    fmt::join(inputs.groups, ","), fmt::join(inputs.size, "x"), search.step_limit.value_or(SIZE_MAX),
                    search.max_time ? search.max_time->count() : -1, search.keep_interface);
    for (const std::string& feature : inputs.features) conditions += " feature=" + feature;
    conditions += fmt::format(" data={}", settings.comparing->test.data_steps);
  }
  return conditions;
}

// Its conditions depend on which files are logs, so they come later.
Setup setup_of(const Settings& settings, uint64_t corpus) {
  const reduce::Options& search = settings.search;
  return {.command = settings.command,
          .limits = fmt::format("timeout={} size={}", settings.timeout(), settings.reading.max_bytes),
          .shard = settings.shard,
          .device = settings.driver,
          .search_limits = fmt::format("step-limit={} max-time={}{}",
                                       search.step_limit ? std::to_string(*search.step_limit) : "none",
                                       search.max_time ? fmt::to_string(search.max_time->count()) : "none",
                                       search.keep_interface ? " --keep-interface" : ""),
          .corpus = corpus,
          .fuzzed = {settings.fuzzing.has_value()}};
}

// Of a fuzzer. It is empty for merged reports that differ.
std::string_view seed_in(const Setup& setup) { return before(after(setup.conditions, " shaders="), " "); }

// Those that an earlier run found.
std::string logs_known_to(const ReportFolder& report) {
  const Result<JournalSummary> journal = read_journal(report.journal(), [](auto&&...) {});
  return journal ? journal->setup.logs : "";
}

}  // namespace

Campaign::Campaign(const Settings& settings, ReportFolder folder, uint64_t corpus)
    : report(std::move(folder)),
      settings_(settings),
      command_files_(settings),
      builds_(hash_combine(settings.driver_build, command_files_.stamp_of_libraries(settings.tool.commands()))) {
  findings.setup = setup_of(settings, corpus);
  findings.setup.logs = logs_known_to(report);
  update_conditions();
}

Result<FuzzPosition> Campaign::resume(const std::function<void(const Setup&, InputFile, Outcome)>& recall) {
  if (!path_exists(report.journal())) return FuzzPosition();
  const Setup& now = findings.setup;
  Result<JournalSummary> journal =
      take_over(report, settings_.report, now, [&](const Setup& then, InputFile input, Outcome outcome) {
        if (then.conditions == now.conditions) recall(then, std::move(input), std::move(outcome));
      });
  if (!journal) return journal.error();
  // On other data, what was found might not show again, and would be removed.
  if (settings_.fuzzing && seed_in(journal->setup) != seed_in(now))
    return Error{settings_.report + ": is the report of another --seed; choose another folder, and --merge the two"};
  if (journal->setup.conditions == now.conditions) {
    findings.shrunk = std::move(journal->shrunk);
    std::erase_if(findings.shrunk, [&](const auto& entry) { return !report.has_reduction(entry.first); });
    return journal->setup.fuzzed;
  }
  if (settings_.on_note)
    settings_.on_note(
        signature_kind(journal->setup) == signature_kind(now)
            ? "The tool, the driver, a file that the command names or a flag has changed since the last run, so every "
              "input is run again."
            : "The report's signatures are those of another version, so every input is sorted again.");
  return FuzzPosition();
}

bool Campaign::claim(const std::string& signature, const InputFile& input, bool prefers_smaller) {
  const std::pair size(input.instructions, input.path);
  if (const auto known = findings.shrunk.find(signature); known != findings.shrunk.end()) {
    const Shrunk& shrunk = known->second;
    if (!settings_.fuzzing || is_final(shrunk))
      claims_.try_emplace(signature, shrunk.instructions_before, shrunk.source);
  }
  const auto [holder, is_first] = claims_.try_emplace(signature, size);
  if (!is_first && !(prefers_smaller && size < holder->second)) return false;
  holder->second = size;
  return true;
}

bool Campaign::is_final(const Shrunk& shrunk) const {
  return shrunk.reproduced && (shrunk.minimal || settings_.search.step_limit);
}

bool Campaign::replaces(const Shrunk& found, const Shrunk& known) const {
  // Where a fuzzer's time ran out is chance, so such a reduction's size says nothing.
  if (settings_.fuzzing && is_final(found) != is_final(known)) return is_final(found);
  return !is_better_reduction(known, found);
}

Result<const Shrunk*> Campaign::keep(Finding& finding) {
  const std::string& signature = finding.evidence.signature;
  finding.evidence.versions = versions();
  Shrunk shrunk = shrunk_of(finding);
  // Another input may fail more steadily.
  constexpr unsigned kMostFlakyReductions = 3;
  if (settings_.fuzzing && !shrunk.reproduced) {
    ++flaky_reductions_[signature];
    if (flaky_reductions_[signature] < kMostFlakyReductions) claims_.erase(signature);
  }
  const auto known = findings.shrunk.find(signature);
  const bool is_new = known == findings.shrunk.end();
  if (!is_new && !replaces(shrunk, known->second)) return nullptr;
  if (const Status written = write_reduction(report.bucket(signature), finding); !written) return written.error();
  const Shrunk& kept = findings.shrunk[signature] = std::move(shrunk);
  if (is_new && settings_.on_bucket) settings_.on_bucket({.signature = signature, .shrunk = &kept});
  return &kept;
}

const std::string& Campaign::versions() {
  if (!versions_) versions_ = describe_versions(settings_.tool.commands(), settings_.driver, settings_.search.stop);
  return *versions_;
}

void Campaign::note_logs() {
  std::string logs = CommandFiles(settings_).logs_written_since(command_files_);
  if (!logs.empty()) findings.setup.logs = std::move(logs);
  update_conditions();
}

void Campaign::close_logs() {
  note_logs();
  command_files_.look_again_at(std::exchange(findings.setup.logs, ""));
  update_conditions();
}

void Campaign::update_conditions() {
  Setup& setup = findings.setup;
  setup.conditions = conditions_of(settings_, hash_combine(builds_, command_files_.stamp(setup.logs)));
}

}  // namespace spvshrink::triage
