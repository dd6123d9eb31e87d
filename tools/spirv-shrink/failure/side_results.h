#pragma once

#include "failure/tool_flags.h"
#include "oracle/other_failures.h"
#include "oracle/wanted_failure.h"
#include "shrink/shrinker.h"

// What `crash` gives besides OUT.
namespace spvshrink::cli {

// Saves each one's shader beside `out`, and lists them.
Status save_other_failures(const oracle::OtherFailures& others, const std::string& out);

// Prints the command without the flags that the failure on `result` does not need.
Status print_shrunk_command(const ShrinkFlags& flags, const oracle::ToolSettings& tool,
                            const oracle::WantedFailure& wanted, const reduce::Trial& result);

}  // namespace spvshrink::cli
