#include <algorithm>

#include "analysis/control/constructs.h"
#include "reduce/opportunity.h"
#include "transform/cfg/branches.h"

namespace spvshrink::reduce {

// Few arms of a wide switch could stand for all of it, and each costs a test. Dropping cases narrows it first.
Opportunities find_selection_removals(const ir::Context& context) {
  constexpr size_t kMostArms = 8;
  const auto& constructs = context.get<analysis::Constructs>();
  Opportunities found;
  for (const ir::BlockId header : constructs.headers()) {
    if (!transform::can_drop_selection(context, header)) continue;
    const ir::Block& block = context.block(header);
    const std::span<const ir::BlockId> arms = context.get<analysis::Cfg>().successors(header);
    if (arms.size() > kMostArms) continue;
    const ir::BlockId merge = constructs.merge_block(header);
    uint8_t tier = 0;
    for (const ir::BlockId arm : arms) {
      if (arm == merge) continue;
      found.push_back({key_of(context[block.terminator], ir::raw(context.block(arm).label)),
                       1 + constructs.instruction_count(header) / 2,
                       [header, arm](Draft& draft) {
                         if (!draft.claim(draft.context().block(header).merge)) return;
                         transform::branch_straight_to(draft, header, arm);
                         draft.repair_control_flow();
                       },
                       tier++});
    }
    // A conditional break or continue needs no construct of its own.
    const auto leaves = [&](ir::BlockId arm) { return arm != merge && !constructs.contains(header, arm); };
    if (context[block.terminator].is(ir::Op::OpBranchConditional) && std::any_of(arms.begin(), arms.end(), leaves))
      found.push_back({key_of(context[block.terminator]), 1, [index = block.merge](Draft& draft) {
                         if (!draft.claim(index)) return;
                         draft.remove(index);
                         draft.repair_control_flow();
                       }});
  }
  return found;
}

}  // namespace spvshrink::reduce
