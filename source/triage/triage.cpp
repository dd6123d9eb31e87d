#include "triage/triage.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "report/reproducer.h"
#include "support/files.h"
#include "support/hash.h"
#include "triage/classify.h"
#include "triage/compare_input.h"
#include "triage/input_files.h"
#include "triage/journal.h"
#include "triage/parallel.h"
#include "triage/report.h"
#include "triage/shrink_bucket.h"

namespace spvshrink::triage {
namespace {

// Whether the validator is on, and its rules.
std::string validation_conditions(const Settings& settings) {
  if (!settings.search.validation) return "none";
  const ir::ValidatorOptions& rules = *settings.search.validation;
  std::string text = rules.target_env + "/";
  for (const ir::ValidatorSwitch& rule : ir::kValidatorSwitches) text += rules.*rule.member ? '1' : '0';
  return text;
}

Setup setup_of(const Settings& settings) {
  const oracle::ToolSettings& tool = settings.tool;
  uint64_t programs = 0;
  for (const oracle::CommandLine& line : tool.commands)
    if (const Result<std::string> program = find_program(Command{line.words, line.environment}))
      programs = hash_combine(programs, file_stamp(*program));
  const double timeout = tool.limits.seconds.value_or(kDefaultTimeout);
  std::string conditions = fmt::format(
      "signatures={} program={:x} driver={} memory={} hang={} cwd={} repeat={} validation={} stage={} entry={}",
      oracle::kSignatureKind, programs, settings.driver, tool.limits.memory_bytes.value_or(0),
      tool.hang_is_failure ? timeout : 0, tool.in_our_folder, settings.repetition.repeat,
      validation_conditions(settings), settings.source.stage, settings.source.entry);
  for (const std::string& folder : settings.source.include_folders) conditions += " -I" + folder;
  for (const std::string& macro : settings.source.defines) conditions += " -D" + macro;
  if (settings.no_undef) conditions += " --no-undef";
  // A mismatch's bucket depends on how far it shrinks.
  if (const reduce::Options& search = settings.search; settings.comparing) {
    const exec::Inputs& inputs = settings.comparing->test.inputs;
    conditions +=
        fmt::format(" seed={} groups={} size={} steps={} time={} interface={}", inputs.seed,
                    fmt::join(inputs.groups, ","), fmt::join(inputs.size, "x"), search.step_limit.value_or(SIZE_MAX),
                    search.max_time ? search.max_time->count() : -1, search.keep_interface);
  }
  return {settings.command, conditions, fmt::format("timeout={} size={}", timeout, settings.max_bytes), settings.shard,
          settings.driver};
}

// A wrong result is shrunk only when it is found, so a bucket whose shader or source is gone must be found again.
void forget_stale_buckets(Findings& findings) {
  std::set<std::string> sound;
  for (const Bucket& bucket : buckets_of(findings))
    if (bucket.shrunk != nullptr && std::ranges::count(bucket.inputs, bucket.shrunk->source, &InputFile::path) > 0)
      sound.insert(bucket.signature);
  std::erase_if(findings.shrunk, [&](const auto& entry) { return !sound.contains(entry.first); });
  for (InputFile& input : findings.inputs)
    if (input.outcome != nullptr && input.outcome->kind == Outcome::Kind::Failed &&
        !sound.contains(input.outcome->text))
      input.outcome = nullptr;
}

// Takes over what the report already knows and what still holds.
Status resume(const ReportFolder& report, const Settings& settings, Findings& findings) {
  if (!path_exists(report.file(kJournalFile))) return {};
  const Setup& now = findings.setup;
  const auto recall = [&](const Setup& then, const InputFile& known, Outcome outcome) {
    if (then.conditions != now.conditions || (outcome.kind == Outcome::Kind::Skipped && then.limits != now.limits))
      return;
    const auto input = std::partition_point(findings.inputs.begin(), findings.inputs.end(),
                                            [&](const InputFile& other) { return other.path < known.path; });
    if (input == findings.inputs.end() || input->path != known.path || input->stamp != known.stamp) return;
    input->instructions = known.instructions;
    input->outcome = findings.shared(std::move(outcome));
  };
  Result<JournalSummary> journal = read_journal(report.file(kJournalFile), recall);
  if (!journal) return journal.error();
  if (Status same = check_same_triage(settings.report, journal->setup, now); !same) return same;
  if (journal->setup.conditions == now.conditions) {
    findings.shrunk = std::move(journal->shrunk);
    std::erase_if(findings.shrunk, [&](const auto& entry) { return !report.has_reduction(entry.first); });
    if (settings.comparing) forget_stale_buckets(findings);
  } else if (settings.on_note) {
    settings.on_note(signature_kind(journal->setup) == signature_kind(now)
                         ? "The program or the flags have changed since the last run, so every input is run again."
                         : "The report's signatures are those of another version, so every input is sorted again.");
  }
  return {};
}

// Writes it unless its bucket has a better one.
Status keep_finding(const Finding& finding, const Settings& settings, const ReportFolder& report, Findings& findings,
                    JournalAppender& journal) {
  const std::string& signature = finding.evidence.signature;
  Shrunk shrunk = shrunk_of(finding);
  const auto known = findings.shrunk.find(signature);
  const bool is_new = known == findings.shrunk.end();
  if (!is_new && is_better_reduction(known->second, shrunk)) return {};
  if (Status written = write_reduction(report.bucket(signature), finding); !written) return written;
  const Shrunk& kept = findings.shrunk[signature] = std::move(shrunk);
  if (is_new && settings.on_bucket) settings.on_bucket({.signature = signature, .shrunk = &kept});
  return journal.add(signature, kept);
}

Status run_new_inputs(const Settings& settings, const ReportFolder& report, Findings& findings,
                      JournalAppender& journal) {
  const auto is_new = [](const InputFile& input) { return input.outcome == nullptr; };
  const auto total = static_cast<size_t>(std::count_if(findings.inputs.begin(), findings.inputs.end(), is_new));
  std::optional<oracle::Tool> tool;
  if (!settings.comparing)
    tool.emplace(settings.tool).set_timeout(settings.tool.limits.seconds.value_or(kDefaultTimeout));
  const std::string versions =
      tool || total == 0 ? "" : describe_versions(settings.tool.commands, settings.driver, settings.search.stop);
  std::mutex mutex;
  size_t done = 0;
  const auto run_input = [&](size_t index, const std::stop_token& stop) -> Status {
    InputFile& input = findings.inputs[index];
    if (!is_new(input)) return {};
    Result<std::optional<Classified>> ran =
        tool ? classify(input, *tool, settings, stop) : compare_input(input, settings, stop);
    if (!ran) return ran.error();
    if (!*ran) return {};
    auto& [outcome, finding] = **ran;
    const std::lock_guard lock(mutex);
    if (finding) finding->evidence.versions = versions;
    if (Status kept = finding ? keep_finding(*finding, settings, report, findings, journal) : Status(); !kept)
      return kept;
    input.outcome = findings.shared(std::move(outcome));
    if (settings.on_input) settings.on_input(++done, total);
    return journal.add(input);
  };
  return for_each_in_parallel(findings.inputs.size(), settings.search.jobs, settings.search.stop, run_input);
}

bool needs_shrinking(const Bucket& bucket, const reduce::Options& search) {
  if (bucket.shrunk == nullptr) return true;
  return !bucket.shrunk->minimal && !search.step_limit && !search.max_time;
}

Status shrink_new_buckets(const Settings& settings, const ReportFolder& report, Findings& findings,
                          JournalAppender& journal) {
  std::vector<Bucket> buckets = buckets_of(findings);
  std::erase_if(buckets, [&](const Bucket& bucket) { return !needs_shrinking(bucket, settings.search); });
  if (buckets.empty() || settings.search.stop.stop_requested()) return {};
  for (const Bucket& bucket : buckets) findings.shrunk.erase(bucket.signature);
  const std::string versions = describe_versions(settings.tool.commands, settings.driver, settings.search.stop);
  std::mutex mutex;
  const auto shrink = [&](size_t index, const std::stop_token& stop) -> Status {
    Bucket& bucket = buckets[index];
    reduce::Options search = settings.search;
    // Buckets side by side waste no runs, as testing ahead within one does.
    search.jobs = std::max(1U, static_cast<unsigned>(search.jobs / buckets.size()));
    search.stop = stop;
    Result<std::optional<Shrunk>> shrunk = shrink_bucket(bucket, report, settings, search);
    if (!shrunk) return shrunk.error();
    if (!*shrunk || stop.stop_requested()) return {};
    (*shrunk)->versions = versions;
    const std::lock_guard lock(mutex);
    bucket.shrunk = &(findings.shrunk[bucket.signature] = **std::move(shrunk));
    if (settings.on_bucket) settings.on_bucket(bucket);
    return journal.add(bucket.signature, *bucket.shrunk);
  };
  return for_each_in_parallel(buckets.size(), settings.search.jobs, settings.search.stop, shrink);
}

}  // namespace

Result<Findings> run_triage(const Settings& settings) {
  Result<std::vector<InputFile>> inputs = find_input_files(settings.places, settings.report, settings.shard);
  if (!inputs) return inputs.error();
  const Result<ReportFolder> report = ReportFolder::open(settings.report);
  if (!report) return report.error();
  Findings findings;
  findings.setup = setup_of(settings);
  findings.inputs = *std::move(inputs);

  Status status = resume(*report, settings, findings);
  if (status) status = write_journal(report->file(kJournalFile), findings);
  if (!status) return status.error();
  Result<JournalAppender> journal = JournalAppender::open(report->file(kJournalFile));
  if (!journal) return journal.error();
  status = run_new_inputs(settings, *report, findings, *journal);
  if (status && !settings.comparing) status = shrink_new_buckets(settings, *report, findings, *journal);
  findings.complete = !settings.search.stop.stop_requested();
  if (status) status = write_report(*report, findings);
  if (!status) return status.error();
  return findings;
}

}  // namespace spvshrink::triage
