#pragma once

#include "analysis/loops/loops.h"
#include "analysis/memory/memory.h"

namespace spvshrink::analysis {

// A memory access in a nest of loops.
struct LoopAccess {
  ir::Index instruction;
  Access access;
  std::vector<ir::BlockId> loops;  // The headers around it, from the nest's own inwards.
  // The pointer that the subscripts start from, if it is the same throughout the nest.
  ir::Id base = ir::Id::None;
  // In terms of the iterations of `loops` and of symbols that the nest does not change. Nothing where that fails.
  std::vector<std::optional<Linear>> subscripts;
};

// The accesses in a loop and the loops inside it, in structured order.
std::vector<LoopAccess> find_loop_accesses(const ir::Context& context, ir::BlockId header);

}  // namespace spvshrink::analysis
