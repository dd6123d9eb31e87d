#pragma once

#include "transform/placeholder.h"

namespace spvshrink::transform {

// Whether `remove_with_users` can take the instruction: a global variable or extended instruction, or anything in a
// block but its label, merge instruction and terminator, as long as each use can be served by a placeholder or removed
// in turn.
bool can_remove(const ir::Context& context, ir::Index index);

// Removes the instruction and takes its result away from its users.
void remove_with_users(ir::Editor& editor, ir::Index index, Placeholder kind);

// The same for a function's parameter, whose removal from the function's type and calls is left to the caller.
bool can_remove_uses(const ir::Context& context, ir::Index index);

}  // namespace spvshrink::transform
