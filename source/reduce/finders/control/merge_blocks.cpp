#include "transform/cfg/merge_blocks.h"
#include "reduce/opportunity.h"

namespace spvshrink::reduce {

// The clean-up joins every mergeable block that has been released.
Opportunities find_block_merges(const ir::Context& context) {
  Opportunities found;
  for (const ir::BlockId block : context.blocks()) {
    const ir::BlockId next = transform::mergeable_successor(context, block, transform::Reconvergence::Ignore);
    if (!next.valid()) continue;
    const ir::Index label = context.block(next).all.first;
    found.push_back({key_of(context[label]), 2, [label](Draft& draft) { draft.release(label); }});
  }
  return found;
}

}  // namespace spvshrink::reduce
