#include "transform/loops/split_loop.h"

#include <algorithm>

#include "analysis/loops/loops.h"
#include "reduce/opportunity.h"

namespace spvshrink::reduce {

// After the split, each of the new loops can be removed whole.
Opportunities find_loops_to_split(const ir::Context& context) {
  constexpr size_t kMostParts = 4;  // The module should not grow much.
  Opportunities found;
  for (const analysis::Loop& loop : context.get<analysis::Loops>().all()) {
    Result<transform::LoopPartition> plan = transform::partition_loop(context, loop.header, kMostParts);
    if (!plan) continue;
    found.push_back({key_of(context.merge_instruction(loop.header)), 1, [partition = *std::move(plan)](Draft& draft) {
                       const auto is_gone = [&](ir::BlockId block) {
                         return draft.removed(draft.context().block(block).all.first);
                       };
                       const auto blocks = draft.context().get<analysis::Constructs>().blocks(partition.header);
                       if (std::none_of(blocks.begin(), blocks.end(), is_gone)) transform::split_loop(draft, partition);
                     }});
  }
  return found;
}

}  // namespace spvshrink::reduce
