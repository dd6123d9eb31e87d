#include "analysis/control/constructs.h"
#include "reduce/opportunity.h"

namespace spvshrink::reduce {

// A loop of a test and a body becomes one block that runs its body first.
Opportunities find_loops_to_fold(const ir::Context& context) {
  const auto& constructs = context.get<analysis::Constructs>();
  Opportunities found;
  for (const ir::BlockId loop : constructs.headers()) {
    const ir::BlockId body = constructs.continue_target(loop);
    if (!body.valid() || body == loop || constructs.blocks(loop).size() != 2 ||
        constructs.continued_loop(loop).valid() || !context.terminator(body).is(ir::Op::OpBranch) ||
        !context.phis(body).empty() || context.get<analysis::Cfg>().predecessors(body).size() != 1 ||
        context.get<analysis::Cfg>().predecessors(body)[0] != loop)
      continue;
    found.push_back({key_of(context.terminator(loop)), 2, [loop, body](Draft& draft) {
                       const ir::Block& header = draft.context().block(loop);
                       const ir::Block& folded = draft.context().block(body);
                       draft.remove(folded.all.first);
                       draft.remove(folded.terminator);
                       for (const ir::Index index : folded.all) draft.move_before(header.merge, index);
                       draft.replace_uses(folded.label, header.label);
                     }});
  }
  return found;
}

}  // namespace spvshrink::reduce
