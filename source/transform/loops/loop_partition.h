#pragma once

#include <vector>

#include "ir/context.h"
#include "support/result.h"

namespace spvshrink::transform {

// How a loop can become several that run one after another.
struct LoopPartition {
  ir::BlockId header;
  // For each new loop, the sorted instructions that it keeps. A header whose terminator is not kept skips its
  // construct. What only computes a value can be in several parts, and so can phis of the old merge block and local
  // variables, of which each part then needs its own.
  std::vector<std::vector<ir::Index>> parts;
};

// One part per strongly connected component of the loop's dependences, in an order that they allow, and at most
// `most_parts`. The error says why there are not at least two.
Result<LoopPartition> partition_loop(const ir::Context& context, ir::BlockId header, size_t most_parts = 32);

}  // namespace spvshrink::transform
