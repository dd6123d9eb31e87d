#pragma once

#include <string>

#include "frame/input_flags.h"
#include "reduce/search/reducer.h"

namespace spvshrink::cli {

// A finished reduction, for the summary and for --stats-json.
struct RunReport {
  const Input& input;
  const reduce::Reduction& reduction;
  unsigned jobs;
  size_t check_calls;  // Test calls before and after the search.
  double seconds;      // Since the program started.
};

void print_summary(const RunReport& report, const std::string& out);

// The path "-" is stdout.
Status write_statistics(const RunReport& report, const std::string& path);

}  // namespace spvshrink::cli
