#include "analysis/control/constructs.h"
#include "reduce/opportunity.h"

namespace spvshrink::reduce {

Opportunities find_unreachable_blocks(const ir::Context& context) {
  const auto& constructs = context.get<analysis::Constructs>();
  Opportunities found;
  for (const ir::BlockId block : context.blocks()) {
    if (constructs.in_structure(block) || !constructs.sound(context.block(block).function)) continue;
    const ir::Index label = context.block(block).all.first;
    found.push_back({key_of(context[label]), context.block(block).all.size(), [label](Draft& draft) {
                       draft.release(label);
                       draft.repair_control_flow();
                     }});
  }
  return found;
}

}  // namespace spvshrink::reduce
