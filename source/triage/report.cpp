#include "triage/report.h"

#include <fmt/core.h>

#include <sstream>

#include "io/input.h"
#include "oracle/command/shell_words.h"
#include "report/bucket_files.h"
#include "report/html/page.h"
#include "report/report_json.h"
#include "report/trigger.h"
#include "support/foreign_text.h"

namespace spvshrink::triage {

namespace {

std::vector<std::string> without_variables(const std::string& command) {
  std::vector<std::string> words = oracle::split_shell_words(command).texts();
  const auto is_program = [](const std::string& word) { return word != "env" && !contains(word, "="); };
  words.erase(words.begin(), std::ranges::find_if(words, is_program));
  return words;
}

Status drop_empty_buckets(const ReportFolder& report, Findings& findings, const std::vector<Bucket>& buckets) {
  std::set<std::string_view> filled;
  for (const Bucket& bucket : buckets) filled.insert(bucket.signature);
  std::erase_if(findings.shrunk, [&](const auto& entry) { return !filled.contains(entry.first); });
  for (const std::string& folder : report.bucket_folders_except(buckets)) {
    // A triage's inputs are the user's own files, but what a fuzzer found is nowhere else.
    if (!findings.setup.fuzzed.is_fuzzer) {
      report.files().within(folder).remove_folder();
    } else if (Status moved = report.set_aside(folder); !moved) {
      return moved;
    }
  }
  return {};
}

}  // namespace

Status write_report(const ReportFolder& report, Findings& findings) {
  std::erase_if(findings.shrunk, [&](const auto& entry) { return !report.has_reduction(entry.first); });
  for (auto& [signature, shrunk] : findings.shrunk) {
    if (!shrunk.reproduced || !shrunk.minimal || shrunk.empty_shader_fails) continue;
    if (const Result<ir::Module> module = io::read_module(report.bucket_file(signature, kReducedFile)))
      shrunk.trigger = trigger_of(*module);
  }
  const std::vector<Bucket> buckets = buckets_of(findings);
  // Until every input has run, a bucket that looks empty may not be.
  Status status = findings.complete ? drop_empty_buckets(report, findings, buckets) : Status();
  for (const Bucket& bucket : buckets)
    if (status && bucket.shrunk != nullptr)
      status = write_markdown(report.bucket(bucket.signature), bucket, findings.setup.command);
  std::ostringstream json;
  write_report_json(json, findings, buckets, report);
  if (status) status = report.files().write(kJsonFile, json.view());
  std::ostringstream page;
  html::write_page(page, findings, buckets, report);
  if (status) status = report.files().write(kPageFile, page.view());
  findings.notes = report.files().notes();
  return status ? write_journal(report.journal(), findings) : status;
}

std::string_view signature_kind(const Setup& setup) {
  return setup.conditions.starts_with("signatures=") ? before(setup.conditions, " ") : "";
}

Result<JournalSummary> take_over(const ReportFolder& report, const std::string& path, const Setup& wanted,
                                 const std::function<void(const Setup&, InputFile, Outcome)>& on_input) {
  std::set<std::string> signatures;
  Result<JournalSummary> journal =
      read_journal(report.journal(), [&](const Setup& then, InputFile input, Outcome outcome) {
        if (outcome.kind == Outcome::Kind::Failed) signatures.insert(outcome.text);
        on_input(then, std::move(input), std::move(outcome));
      });
  if (!journal) return journal;
  const Setup& existing = journal->setup;
  // Older versions recorded more variables. Their results are all made again, so nothing mixes.
  const bool is_older = signature_kind(existing) != signature_kind(wanted);
  if (is_older ? without_variables(existing.command) != without_variables(wanted.command)
               : existing.command != wanted.command)
    return Error{fmt::format("{}: is the report of another command, `{}`; choose another folder or remove it", path,
                             existing.command)};
  if (existing.fuzzed.is_fuzzer != wanted.fuzzed.is_fuzzer)
    return Error{fmt::format("{}: is the report of `{}`; choose another folder or remove it", path,
                             existing.fuzzed.is_fuzzer ? "fuzz" : "triage")};
  if (existing.shard != wanted.shard)
    return Error{fmt::format("{}: is the report of shard {}/{}; each shard needs a folder of its own", path,
                             existing.shard.index, existing.shard.count)};
  if (report.files().has_record()) return journal;
  std::vector<std::string> names{kJsonFile, kPageFile};
  for (const std::string& signature : signatures)
    std::ranges::move(adoptable_files(report.files(), bucket_folder(signature) + "/"), std::back_inserter(names));
  const Status adopted = report.files().adopt(names);
  return adopted ? std::move(journal) : adopted.error();
}

}  // namespace spvshrink::triage
