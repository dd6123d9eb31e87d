#pragma once

#include "exec/definedness/guard.h"
#include "workflow/workflow.h"

namespace spvshrink::workflow {

using definedness::Guard;

// Makes a search add no undefined behaviour, and says what the input may have already. The guard must outlive it.
void keep_defined(Task& task, const Guard& guard, const ir::Context& input);

// Says that the result is free of undefined behaviour, or what a person still has to check.
void report_remaining_hazards(const Events& events, const Guard& guard, ir::WordSpan result);

}  // namespace spvshrink::workflow
