#include <fmt/core.h>

#include "support/files.h"
#include "triage/journal.h"
#include "triage/report.h"
#include "triage/triage.h"

namespace spvshrink::triage {
namespace {

class ShardMerger {
 public:
  Status add(const std::string& folder) {
    const std::string path = folder + "/" + kJournalFile;
    if (!path_exists(path)) return Error{folder + ": not a triage report: it has no " + kJournalFile};
    Result<JournalSummary> journal = read_journal(path, [&](const Setup&, InputFile input, Outcome outcome) {
      input.outcome = findings_.shared(std::move(outcome));
      findings_.inputs.push_back(std::move(input));
    });
    if (!journal) return journal.error();
    if (!journal->complete) return Error{folder + ": this shard did not finish; run it again"};
    if (Status fits = add_setup(folder, journal->setup); !fits) return fits;
    for (auto& [signature, shrunk] : journal->shrunk) {
      const auto [known, is_new] = findings_.shrunk.try_emplace(signature, shrunk);
      if (!is_new && !is_better_reduction(shrunk, known->second)) continue;
      known->second = std::move(shrunk);
      origins_[signature] = folder;
    }
    return {};
  }

  Result<Findings> write(const std::string& path) {
    for (unsigned index = 1; index <= findings_.setup.shard.count; ++index)
      if (!shards_.contains(index))
        return Error{fmt::format("--merge: shard {}/{} is missing", index, findings_.setup.shard.count)};
    sort_inputs(findings_.inputs);
    findings_.setup.shard = {};
    findings_.complete = true;

    const Result<ReportFolder> report = ReportFolder::open(path);
    if (!report) return report.error();
    Status status = check_replaceable(*report, path);
    // The journal goes first, so that a folder with buckets is always known as ours.
    if (status) status = write_journal(report->file(kJournalFile), unfinished());
    for (const auto& [signature, origin] : origins_)
      if (status) status = copy_reduction(origin, signature, *report);
    if (status) status = write_report(*report, findings_);
    if (!status) return status.error();
    return std::move(findings_);
  }

 private:
  Status add_setup(const std::string& folder, const Setup& setup) {
    if (shards_.empty()) findings_.setup = setup;
    if (findings_.setup.device.find(setup.device) == std::string::npos) findings_.setup.device += "; " + setup.device;
    if (setup.command != findings_.setup.command)
      return Error{fmt::format("{}: ran `{}`, and other shards `{}`", folder, setup.command, findings_.setup.command)};
    if (signature_kind(setup) != signature_kind(findings_.setup))
      return Error{folder + ": its signatures and other shards' are of different versions; run the older triage again"};
    if (setup.shard.count != findings_.setup.shard.count)
      return Error{fmt::format("{}: is one of {} shards, and others of {}", folder, setup.shard.count,
                               findings_.setup.shard.count)};
    // Whole reports, such as those of several fuzzers, may be merged too.
    if (!shards_.insert(setup.shard.index).second && setup.shard.count > 1)
      return Error{fmt::format("{}: shard {}/{} is given twice", folder, setup.shard.index, setup.shard.count)};
    return {};
  }

  Findings unfinished() const {
    Findings start;
    start.setup = findings_.setup;
    return start;
  }

  Status check_replaceable(const ReportFolder& report, const std::string& path) const {
    if (!path_exists(report.file(kJournalFile))) return {};
    const Result<JournalSummary> old = read_journal(report.file(kJournalFile), [](auto&&...) {});
    return old ? check_same_triage(path, old->setup, findings_.setup) : old.error();
  }

  static Status copy_reduction(const std::string& origin, const std::string& signature, const ReportFolder& report) {
    for (const char* name : kBucketFiles) {
      const std::string path = origin + "/" + bucket_folder(signature) + "/" + name;
      if (!path_exists(path) && std::ranges::count(kReductionFiles, std::string_view(name)) == 0) {
        std::remove(report.bucket_file(signature, name).c_str());
        continue;
      }
      const Result<std::string> bytes = read_file(path);
      if (!bytes) return bytes.error();
      if (Status written = write_bucket_file(report.bucket(signature), name, *bytes); !written) return written;
    }
    return {};
  }

  Findings findings_;
  std::set<unsigned> shards_;
  std::map<std::string, std::string> origins_;  // By signature, the shard whose reduction is kept.
};

}  // namespace

Result<Findings> merge_reports(const std::vector<std::string>& shards, const std::string& report) {
  ShardMerger merger;
  for (const std::string& shard : shards) {
    if (is_same_file(shard, report)) return Error{report + ": the merged report needs a folder of its own"};
    if (const Status added = merger.add(shard); !added) return added.error();
  }
  return merger.write(report);
}

}  // namespace spvshrink::triage
