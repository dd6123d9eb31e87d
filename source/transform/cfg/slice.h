#pragma once

#include <vector>

#include "transform/placeholder.h"

namespace spvshrink::transform {

// Removes all code but the instructions in `kept` (one flag per index) and what they cannot stand without: their
// pointers and images, their function, and one chain of calls to it. Their other inputs become placeholders.
// A construct stays if its header's terminator is kept and is dissolved otherwise. Needs `repair_control_flow`.
void keep_only(ir::Editor& editor, std::vector<bool> kept, Placeholder kind);

}  // namespace spvshrink::transform
