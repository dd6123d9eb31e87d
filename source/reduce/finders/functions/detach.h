#pragma once

#include "reduce/opportunity.h"

// What the finders that run a function's body without its callers share.
namespace spvshrink::reduce {

bool can_detach_signature(const ir::Context& context, ir::FunctionId function);

// Leaves the function with no parameter and no result, and keeps what it returned.
void detach_signature(Draft& draft, ir::FunctionId function);

}  // namespace spvshrink::reduce
