#pragma once

#include "ir/editor.h"
#include "transform/loops/loop_partition.h"

namespace spvshrink::transform {

// Replaces the loop by its parts. One editor can split any loops of which none is inside another.
void split_loop(ir::Editor& editor, const LoopPartition& partition);

}  // namespace spvshrink::transform
