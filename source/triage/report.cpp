#include "triage/report.h"

#include <fmt/core.h>

#include "io/input.h"
#include "report/bucket_files.h"
#include "report/html/page.h"
#include "report/report_json.h"
#include "report/trigger.h"
#include "support/foreign_text.h"
#include "triage/journal.h"

namespace spvshrink::triage {

Status write_report(const ReportFolder& report, Findings& findings) {
  std::erase_if(findings.shrunk, [&](const auto& entry) { return !report.has_reduction(entry.first); });
  for (auto& [signature, shrunk] : findings.shrunk) {
    if (!shrunk.reproduced || !shrunk.minimal || shrunk.empty_shader_fails) continue;
    if (const Result<ir::Module> module = io::read_module(report.bucket_file(signature, kReducedFile)))
      shrunk.trigger = trigger_of(*module);
  }
  const std::vector<Bucket> buckets = buckets_of(findings);
  // Until every input has run, a bucket that looks empty may not be.
  if (findings.complete) {
    std::set<std::string_view> filled;
    for (const Bucket& bucket : buckets) filled.insert(bucket.signature);
    std::erase_if(findings.shrunk, [&](const auto& entry) { return !filled.contains(entry.first); });
    report.remove_buckets_except(buckets);
  }
  Status status;
  for (const Bucket& bucket : buckets)
    if (status && bucket.shrunk != nullptr)
      status = write_markdown(report.bucket(bucket.signature), bucket, findings.setup.command);
  if (status)
    status = stream_file_atomically(report.file(kJsonFile),
                                    [&](std::ostream& file) { write_report_json(file, findings, buckets); });
  if (status)
    status = stream_file_atomically(report.file(kPageFile),
                                    [&](std::ostream& file) { html::write_page(file, findings, buckets, report); });
  return status ? write_journal(report.file(kJournalFile), findings) : status;
}

std::string_view signature_kind(const Setup& setup) {
  return setup.conditions.starts_with("signatures=") ? before(setup.conditions, " ") : "";
}

Status check_same_triage(const std::string& path, const Setup& existing, const Setup& wanted) {
  if (existing.command != wanted.command)
    return Error{fmt::format("{}: is the report of another command, `{}`; choose another folder or remove it", path,
                             existing.command)};
  if (existing.shard != wanted.shard)
    return Error{fmt::format("{}: is the report of shard {}/{}; each shard needs a folder of its own", path,
                             existing.shard.index, existing.shard.count)};
  return {};
}

}  // namespace spvshrink::triage
