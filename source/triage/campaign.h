#pragma once

#include "triage/command_files.h"
#include "triage/report.h"
#include "triage/sorter.h"

namespace spvshrink::triage {

// A report that is being filled, from files or by the fuzzer. It is for one thread at a time.
class Campaign {
 public:
  // `corpus` is as in `Setup`.
  Campaign(const Settings& settings, ReportFolder folder, uint64_t corpus);

  // Takes over the reductions of an earlier run, and passes on the inputs whose outcomes still hold. Gives how far that
  // run had come, unless all is to be done again.
  Result<FuzzPosition> resume(const std::function<void(const Setup& then, InputFile, Outcome)>& recall);

  // As `Sorter::Claim`. The first input of a bucket gets it, and with `prefers_smaller` each that is smaller.
  bool claim(const std::string& signature, const InputFile& input, bool prefers_smaller);
  // Whether a fuzzer has no reason to shrink another input of that bucket.
  bool is_final(const Shrunk& shrunk) const;
  // Writes it unless its bucket has a better one. Gives what was kept, or null.
  Result<const Shrunk*> keep(Finding& finding);
  // Of the tool and the driver.
  const std::string& versions();

  // Finds out which of the files that the commands name they write, which changes the setup's conditions.
  void note_logs();
  // After the last command. From here on a log counts like any other file, so that a rerun notices a change to one
  // that was really an input. Only a run that is killed leaves its logs to be ignored.
  void close_logs();

  const ReportFolder report;
  Findings findings;

 private:
  void update_conditions();
  // Whether `found` is to take the place of the bucket's reduction.
  bool replaces(const Shrunk& found, const Shrunk& known) const;

  const Settings& settings_;
  CommandFiles command_files_;
  uint64_t builds_;  // Of the driver, and of the libraries that the commands load.
  std::optional<std::string> versions_;
  std::map<std::string, std::pair<size_t, std::string>> claims_;  // By signature, an input's size and path.
  std::map<std::string, unsigned> flaky_reductions_;
};

}  // namespace spvshrink::triage
