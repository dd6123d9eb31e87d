#pragma once

#include "device/comparison_flags.h"
#include "failure/tool_flags.h"
#include "triage/triage.h"

namespace spvshrink::cli {

// Many mutants are worth more than much data for each.
constexpr uint64_t kDataStepsOfMutants = 4'000'000;

// What `triage` and `fuzz` are both asked.
struct TriageRequest {
  triage::Settings settings;
  std::vector<std::string> command;
  ToolFlags tool;
  ComparisonFlags comparison;
  SearchFlags search;
  bool mismatch = false;
  bool merge = false;

  bool compares() const { return mismatch || !comparison.against.empty(); }
};

// They are in the section that is open.
void add_report_flags(Flags& flags, TriageRequest& request);
// All about the command, the comparison and the search. The picture has this size unless a flag says otherwise.
void add_testing_flags(Flags& flags, TriageRequest& request, std::array<uint32_t, 2> size);

// A usage error unless the flags name one thing to test, or a merge. The operands are the caller's to check.
Status check_triage_request(TriageRequest& request);

// Completes the request's settings, all but the callbacks. If they are for fuzzing, they must say so already.
Status set_up_triage(TriageRequest& request, Session& session);

}  // namespace spvshrink::cli
