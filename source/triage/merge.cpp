#include <fmt/core.h>

#include "amber/case/named_files.h"
#include "support/files.h"
#include "support/foreign_text.h"
#include "support/paths.h"
#include "triage/report.h"
#include "triage/triage.h"

namespace spvshrink::triage {
namespace {

// The flags, without the builds of the program and the driver, which differ between machines.
std::string flags_of(const Setup& setup) {
  return fmt::format("memory={} {} {}", after(setup.conditions, " memory="), setup.limits, setup.search_limits);
}

// The two words at which two texts part.
std::string first_difference(std::string_view ours, std::string_view theirs) {
  while (!ours.empty() && before(ours, " ") == before(theirs, " ")) {
    ours = after(ours, " ");
    theirs = after(theirs, " ");
  }
  return fmt::format("'{}', and other shards with '{}'", before(ours, " "), before(theirs, " "));
}

class ShardMerger {
 public:
  Status add(const std::string& folder) {
    const std::string path = folder + "/" + kJournalFile;
    if (!path_exists(path)) return Error{folder + ": not a triage report: it has no " + kJournalFile};
    const io::OwnFiles files(folder);
    Result<JournalSummary> journal = read_journal(path, [&](const Setup& setup, InputFile input, Outcome outcome) {
      if (setup.fuzzed.is_fuzzer && outcome.kind == Outcome::Kind::Failed)
        kept_shaders_.try_emplace(input.path, files.path(input.path));
      input.outcome = findings_.shared(std::move(outcome));
      // A fuzzer's entry stands for many shaders, which count even where two fuzzers had one seed.
      const auto is_twin = [&](const InputFile& each) {
        return each.path == input.path && each.outcome == input.outcome;
      };
      const auto twin =
          setup.fuzzed.is_fuzzer ? std::ranges::find_if(findings_.inputs, is_twin) : findings_.inputs.end();
      if (twin == findings_.inputs.end()) return findings_.inputs.push_back(std::move(input));
      twin->count += input.count;
      twin->compared += input.compared;
    });
    if (!journal) return journal.error();
    // A fuzzer has no end.
    if (!journal->complete && !journal->setup.fuzzed.is_fuzzer)
      return Error{folder + ": this shard did not finish; run it again"};
    if (Status fits = add_setup(folder, journal->setup); !fits) return fits;
    for (auto& [signature, shrunk] : journal->shrunk) {
      const auto [known, is_new] = findings_.shrunk.try_emplace(signature, shrunk);
      if (!is_new && !is_better_reduction(shrunk, known->second)) continue;
      known->second = std::move(shrunk);
      origins_.insert_or_assign(signature, files);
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
    if (status) status = write_journal(report->journal(), unfinished());
    for (const auto& [signature, origin] : origins_)
      if (status) status = copy_reduction(origin.within(bucket_folder(signature)), report->bucket(signature));
    for (const auto& [name, origin] : kept_shaders_)
      if (const Result<std::string> bytes = read_file(origin); status && bytes)
        status = report->keep_failed(name, *bytes);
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
    if (setup.fuzzed.is_fuzzer != findings_.setup.fuzzed.is_fuzzer)
      return Error{folder + ": the reports of `fuzz` and of `triage` cannot be merged"};
    // A fuzzer that goes on in the merged report repeats no shader.
    findings_.setup.fuzzed = {setup.fuzzed.is_fuzzer, std::max(setup.fuzzed.next, findings_.setup.fuzzed.next)};
    if (signature_kind(setup) != signature_kind(findings_.setup))
      return Error{folder + ": its signatures and other shards' are of different versions; run the older triage again"};
    if (setup.shard.count != findings_.setup.shard.count)
      return Error{fmt::format("{}: is one of {} shards, and others of {}", folder, setup.shard.count,
                               findings_.setup.shard.count)};
    const bool same_flags = flags_of(setup) == flags_of(findings_.setup);
    const bool is_new = shards_.insert(setup.shard.index).second;
    // Whole reports, such as those of several fuzzers, may differ. No later triage may then take over their results.
    if (setup.shard.count == 1) {
      if (!same_flags) findings_.setup.conditions = std::string(signature_kind(setup)) + " mixed";
      return {};
    }
    if (!is_new)
      return Error{fmt::format("{}: shard {}/{} is given twice", folder, setup.shard.index, setup.shard.count)};
    if (!same_flags)
      return Error{folder + ": ran with " + first_difference(flags_of(setup), flags_of(findings_.setup))};
    if (setup.corpus != findings_.setup.corpus)
      return Error{folder + ": is a share of other inputs than the other shards; run them all on the same files"};
    return {};
  }

  Findings unfinished() const {
    Findings start;
    start.setup = findings_.setup;
    return start;
  }

  Status check_replaceable(const ReportFolder& report, const std::string& path) const {
    if (!path_exists(report.journal())) return {};
    const Result<JournalSummary> old = take_over(report, path, findings_.setup, [](auto&&...) {});
    return old ? Status() : old.error();
  }

  static Status copy_reduction(const io::OwnFiles& from, const io::OwnFiles& to) {
    for (const std::string name : kBucketFiles) {
      if (name == kMarkdownFile) continue;
      if (!path_exists(from.path(name)) && std::ranges::count(kReductionFiles, name) == 0) {
        to.remove(name);
        continue;
      }
      const Result<std::string> bytes = read_file(from.path(name));
      if (!bytes) return bytes.error();
      if (Status written = to.write(name, *bytes); !written) return written;
    }
    const Result<amber::Source> script = amber::Source::read(from.path(kAmberFile));
    if (!script) return {};
    return amber::copy_named_files(
        *script, [&](const std::string& name, const std::string& bytes) { return to.write(name, bytes); });
  }

  Findings findings_;
  std::set<unsigned> shards_;
  std::map<std::string, io::OwnFiles> origins_;      // By signature, the shard whose reduction is kept.
  std::map<std::string, std::string> kept_shaders_;  // Of fuzzers: from the path within a report to the file.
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
