#pragma once

#include "exec/definedness/guard.h"
#include "reduce/search/reducer.h"

namespace spvshrink::cli {

// Makes a search add no undefined behaviour, and says what the input may have already. The guard must outlive it.
void keep_defined(reduce::Options& options, const analysis::definedness::Guard& guard, const ir::Context& input);

// Says that the result is free of undefined behaviour, or what a person still has to check.
void report_remaining_hazards(const analysis::definedness::Guard& guard, ir::WordSpan result);

}  // namespace spvshrink::cli
