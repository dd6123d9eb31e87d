#pragma once

#include "ir/context.h"

namespace spvshrink::reduce {

// Whether the module breaks one of a few typing rules that hold under every option of the validator. They are the ones
// that edits of types and constants break most, and checking them takes a small part of the validator's time.
bool has_type_fault(const ir::Context& context);

}  // namespace spvshrink::reduce
