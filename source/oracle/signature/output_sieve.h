#pragma once

#include <optional>

#include "oracle/signature/output_pattern.h"
#include "support/process.h"

namespace spvshrink::oracle {

// Keeps what a signature may be made of, and lines that match `pattern`, when a flood of output is cut.
LineSieve signature_sieve(std::optional<OutputPattern> pattern = {});

}  // namespace spvshrink::oracle
