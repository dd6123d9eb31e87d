#pragma once

#include "device/run_flags.h"
#include "report/wrong_result.h"
#include "shrink/search_flags.h"

namespace spvshrink::cli {

// The two ways in which `mismatch` and `triage` run a shader. The first is on `run.device`.
struct ComparisonFlags {
  RunFlags run;
  std::vector<std::string> against;
  std::optional<double> tolerance;
  bool allow_undefined = false;
};

// Declares all but `run`.
void add_comparison_flags(Flags& flags, ComparisonFlags& comparison);

// A usage error unless there is a second way.
Status check_comparison_flags(const ComparisonFlags& comparison, const std::vector<std::string>& command);

// They have no entry point yet.
Result<oracle::MismatchTest::Settings> comparison_settings(const ComparisonFlags& comparison,
                                                           const std::vector<std::string>& command,
                                                           const SearchFlags& search, Session& session);

report::Recheck recheck_of(const ComparisonFlags& comparison, const std::vector<std::string>& command,
                           const SearchFlags& search, const std::string& program);

}  // namespace spvshrink::cli
