#pragma once

#include "exec/reference/machine/program.h"

// What stays in bounds in every execution, as far as a glance at the code tells.
namespace spvshrink::exec::reference {

// Whether the integer is a constant below `count`, or its last operation keeps it there, as a mask or a clamp does.
bool is_plainly_below(const ir::Context& module, ir::Id integer, uint64_t count);

// Whether that holds for each index on the way to the pointer. For a runtime array, any bound will do.
bool is_plainly_in_bounds(const Program& program, ir::Id pointer);

}  // namespace spvshrink::exec::reference
