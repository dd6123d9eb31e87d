#include "triage/triage.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "support/foreign_text.h"
#include "support/text.h"
#include "triage/campaign.h"
#include "triage/input_files.h"
#include "triage/parallel.h"
#include "triage/shrink_bucket.h"
#include "workflow/subjects/false_failures.h"

namespace spvshrink::triage {
namespace {

// Where results are compared, an input is shrunk only when it is found, so a bucket whose shader or source is gone must
// be found again.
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

// In the system's own words, which tools pass on.
bool tells_of_the_machine(const Outcome& outcome) {
  return std::ranges::any_of(std::array{ENOSPC, EDQUOT, EIO, EMFILE, ENFILE, EAGAIN, ESTALE},
                             [&](int code) { return contains(outcome.text, std::generic_category().message(code)); });
}

// Takes over what the report already knows and what still holds.
Status resume_files(Campaign& campaign, const Settings& settings) {
  Findings& findings = campaign.findings;
  const Result<FuzzPosition> resumed = campaign.resume([&](const Setup& then, const InputFile& known, Outcome outcome) {
    if (outcome.kind == Outcome::Kind::Skipped && then.limits != findings.setup.limits) return;
    if (outcome.provisional || tells_of_the_machine(outcome)) return;
    const auto input = std::partition_point(findings.inputs.begin(), findings.inputs.end(),
                                            [&](const InputFile& other) { return other.path < known.path; });
    if (input == findings.inputs.end() || input->path != known.path || input->stamp != known.stamp) return;
    input->instructions = known.instructions;
    input->compared = known.compared;
    input->outcome = findings.shared(std::move(outcome));
  });
  if (!resumed) return resumed.error();
  if (settings.comparing) forget_stale_buckets(findings);
  return {};
}

Status run_new_inputs(const Settings& settings, Campaign& campaign, JournalAppender& journal,
                      const std::function<Status()>& after_the_first) {
  Findings& findings = campaign.findings;
  const auto is_new = [](const InputFile& input) { return input.outcome == nullptr; };
  const auto total = static_cast<size_t>(std::count_if(findings.inputs.begin(), findings.inputs.end(), is_new));
  std::mutex mutex;
  const auto claim = [&](const std::string& signature, const InputFile& input) {
    const std::lock_guard lock(mutex);
    return campaign.claim(signature, input, true);
  };
  // Otherwise the buckets are shrunk once all their inputs are known.
  Sorter sorter(settings, settings.comparing ? Sorter::Claim(claim) : nullptr);
  std::map<oracle::KeptDevices::Doubt, std::vector<InputFile*>> by_device;
  size_t done = 0;
  const auto run_input = [&](size_t index, const std::stop_token& stop) -> Status {
    InputFile& input = findings.inputs[index];
    if (!is_new(input)) return {};
    reduce::Options search = settings.search;
    search.jobs = 1;
    search.stop = stop;
    Result<workflow::Input> shader = load_shader(input.path, settings);
    // Its own stamp cannot tell a rerun that it is unchanged.
    if (shader && shader->names_other_files) input.stamp = 0;
    Result<std::optional<Classified>> ran = sorter.sort(input, std::move(shader), search);
    if (!ran) return ran.error();
    if (!*ran) return {};
    auto& [outcome, finding, doubt, ignores_input] = **ran;
    const std::lock_guard lock(mutex);
    const Result<const Shrunk*> kept = finding ? campaign.keep(*finding) : nullptr;
    if (!kept) return kept.error();
    if (Status added = *kept != nullptr ? journal.add(outcome.text, **kept) : Status(); !added) return added;
    input.outcome = findings.shared(std::move(outcome));
    if (doubt) by_device[doubt].push_back(&input);
    ++done;
    if (settings.on_input) settings.on_input(done, total);
    return done == 1 ? after_the_first() : journal.add(input);
  };
  const auto run_all = [&] {
    return for_each_in_parallel(findings.inputs.size(), settings.search.jobs, settings.search.stop, run_input);
  };
  if (Status ran = run_all(); !ran) return ran;
  // One of the inputs that passed may have broken the driver, and may fail by itself when that is shut down.
  sorter.close(settings.search.stop);
  size_t doubted = 0;
  for (const auto& [doubt, inputs] : by_device) {
    if (!*doubt) continue;
    for (InputFile* input : inputs) input->outcome = nullptr;
    doubted += inputs.size();
  }
  if (doubted == 0) return {};
  done -= doubted;
  if (settings.on_note)
    settings.on_note("The driver failed in a way that depends on earlier shaders, so fresh processes repeat " +
                     counted(doubted, "input") + ".");
  return run_all();
}

bool needs_shrinking(const Bucket& bucket, const reduce::Options& search) {
  if (bucket.shrunk == nullptr) return true;
  return !bucket.shrunk->minimal && !search.step_limit && !search.max_time;
}

// There is no --match to overrule this, so a command that takes an empty shader gets the benefit of the doubt.
bool never_read_its_input(const std::string& signature, const Shrunk& shrunk, const Settings& settings,
                          const std::stop_token& stop) {
  if (!shrunk.empty_shader_fails) return false;
  oracle::Tool tool(with_passes_for(shrunk.source, settings).timed_tool());
  const Result<workflow::Input> source = load_shader(shrunk.source, settings);
  return source && workflow::fails_without_spirv(source->given, signature, tool, stop);
}

Status skip_inputs_of(const Bucket& bucket, Findings& findings, JournalAppender& journal) {
  const Outcome* skipped = findings.shared(skipped_for_now(workflow::kFailsWithoutSpirv + (": " + bucket.signature)));
  for (const InputFile* member : bucket.inputs) {
    InputFile& input = findings.inputs[static_cast<size_t>(member - findings.inputs.data())];
    input.outcome = skipped;
    if (Status added = journal.add(input); !added) return added;
  }
  return {};
}

Status shrink_new_buckets(const Settings& settings, Campaign& campaign, JournalAppender& journal) {
  Findings& findings = campaign.findings;
  std::vector<Bucket> buckets = buckets_of(findings);
  std::erase_if(buckets, [&](const Bucket& bucket) { return !needs_shrinking(bucket, settings.search); });
  if (buckets.empty() || settings.search.stop.stop_requested()) return {};
  for (const Bucket& bucket : buckets) findings.shrunk.erase(bucket.signature);
  const std::string& versions = campaign.versions();
  std::mutex mutex;
  const auto shrink = [&](size_t index, const std::stop_token& stop) -> Status {
    Bucket& bucket = buckets[index];
    reduce::Options search = settings.search;
    // Buckets side by side waste no runs, as testing ahead within one does.
    search.jobs = std::max(1U, static_cast<unsigned>(search.jobs / buckets.size()));
    search.stop = stop;
    Result<std::optional<Shrunk>> shrunk = shrink_bucket(bucket, campaign.report, settings, search);
    if (!shrunk) return shrunk.error();
    if (!*shrunk || stop.stop_requested()) return {};
    (*shrunk)->versions = versions;
    const bool is_false = never_read_its_input(bucket.signature, **shrunk, settings, stop);
    const std::lock_guard lock(mutex);
    if (is_false && settings.on_note)
      settings.on_note(fmt::format("Skipped {}, since {}: {}", counted(bucket.inputs.size(), "input"),
                                   workflow::kFailsWithoutSpirv, bucket.signature));
    if (is_false) return skip_inputs_of(bucket, findings, journal);
    bucket.shrunk = &(findings.shrunk[bucket.signature] = **std::move(shrunk));
    if (settings.on_bucket) settings.on_bucket(bucket);
    return journal.add(bucket.signature, *bucket.shrunk);
  };
  return for_each_in_parallel(buckets.size(), settings.search.jobs, settings.search.stop, shrink);
}

}  // namespace

Result<Findings> run_triage(const Settings& settings) {
  Result<FoundInputs> inputs = find_input_files(settings.places, settings.report, settings.shard);
  if (!inputs) return inputs.error();
  for (const std::string& warning : settings.on_warning ? inputs->warnings : std::vector<std::string>())
    settings.on_warning(warning);
  Result<ReportFolder> folder = ReportFolder::open(settings.report);
  if (!folder) return folder.error();
  Campaign campaign(settings, *std::move(folder), inputs->corpus);
  Findings& findings = campaign.findings;
  findings.inputs = std::move(inputs->files);

  std::optional<JournalAppender> journal;
  // Again after the first input, so that even a run which is killed leaves a journal that knows the logs.
  const auto start_journal = [&]() -> Status {
    campaign.note_logs();
    const Status written = write_journal(campaign.report.journal(), findings);
    Result<JournalAppender> opened = written ? JournalAppender::open(campaign.report.journal()) : written.error();
    if (!opened) return opened.error();
    journal = *std::move(opened);
    return {};
  };
  Status status = resume_files(campaign, settings);
  if (status) status = start_journal();
  if (status) status = run_new_inputs(settings, campaign, *journal, start_journal);
  if (status && !settings.comparing) status = shrink_new_buckets(settings, campaign, *journal);
  campaign.close_logs();
  findings.complete = !settings.search.stop.stop_requested();
  if (status) status = write_report(campaign.report, findings);
  if (!status) return status.error();
  return std::move(findings);
}

}  // namespace spvshrink::triage
