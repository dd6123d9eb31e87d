#pragma once

#include <mutex>

#include "triage/classify.h"

namespace spvshrink::triage {

// Tells the outcome of each input, wherever that comes from. A mismatch is shrunk at once, since only what is left of
// it tells its bucket. If the results cannot be compared, it looks for a failure of the command or a driver instead.
//
// Any number of threads may use it.
class Sorter {
 public:
  // Whether this input is to be shrunk for the bucket of a failure.
  using Claim = std::function<bool(const std::string& signature, const InputFile& input)>;

  // Without `claim`, failures are only sorted.
  Sorter(const Settings& settings, Claim claim);

  // Notes the input's size. `search` is for a reduction, and there is no result if its stop came first. No two calls
  // at a time may have the same `worker`, if the settings have a screening.
  Result<std::optional<Classified>> sort(InputFile& input, Result<workflow::Input> loaded,
                                         const reduce::Options& search, unsigned worker = 0);

  // The same, without a kept device, where no results are compared.
  Result<std::optional<Classified>> sort_afresh(InputFile& input, workflow::Input loaded,
                                                const reduce::Options& search);

  // Shuts the kept devices down, after which their doubts are final.
  void close(const std::stop_token& stop) { devices_.close(stop); }

 private:
  using Sorted = Result<std::optional<Classified>>;
  struct Subject;

  Sorted compare(Subject& subject, const Settings& settings, unsigned worker);
  Sorted try_commands(Subject& subject, const Settings& settings, const oracle::MismatchVerdict& verdict);
  Sorted try_drivers(Subject& subject, const Settings& settings, const oracle::MismatchVerdict& verdict);
  // `culprit` is for a signature that would not tell one tool from another.
  Sorted try_tool(Subject& subject, const Settings& settings, const std::string& culprit = "");
  Sorted shrink_if_claimed(Classified failed, Subject& subject, const Settings& settings, const std::string& culprit);
  bool ignores_its_input(const std::string& signature, const Subject& subject, const Settings& settings);

  const Settings& settings_;
  Claim claim_;
  oracle::Tool tool_;
  oracle::KeptDevices devices_{tool_};
  oracle::Bench bench_;
  std::mutex mutex_;
  std::map<std::string, bool> is_false_;  // By signature.
};

}  // namespace spvshrink::triage
