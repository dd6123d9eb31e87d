#pragma once

#include "triage/classify.h"

namespace spvshrink::triage {

// Runs one input both ways, noting its size. A mismatch is shrunk at once, since only what is left of it tells its
// bucket. There is no result if `stop` came first.
Result<std::optional<Classified>> compare_input(InputFile& input, const Settings& settings,
                                                const std::stop_token& stop);

}  // namespace spvshrink::triage
