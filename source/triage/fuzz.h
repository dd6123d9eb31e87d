#pragma once

#include "triage/triage.h"

namespace spvshrink::triage {

// A triage of generated shaders and of mutants, for settings with `fuzzing`. It goes on from where the report's last
// run ended, until a limit is reached or it is asked to stop.
Result<Findings> run_fuzzer(const Settings& settings);

}  // namespace spvshrink::triage
