#include "analysis/control/constructs.h"
#include "reduce/opportunity.h"
#include "transform/cfg/branches.h"

namespace spvshrink::reduce {
namespace {

// A selection can be left only from its own blocks, so a break or continue in a nested one ends that one instead.
void turn_into_selection(Draft& draft, ir::BlockId loop) {
  const ir::Context& context = draft.context();
  const auto& constructs = context.get<analysis::Constructs>();
  const ir::BlockId merge = constructs.merge_block(loop);
  const ir::BlockId continue_target = constructs.continue_target(loop);
  for (const ir::BlockId exit : {merge, continue_target}) {
    for (const ir::BlockId from : context.get<analysis::Cfg>().predecessors(exit)) {
      if (!constructs.contains(loop, from)) continue;
      const ir::BlockId way_out = constructs.merge_block(transform::construct_of_branch(context, from));
      transform::redirect_branches(draft, from, [&](ir::BlockId target) { return target == exit ? way_out : target; });
    }
  }

  const ir::Block& header = context.block(loop);
  const ir::Id merge_label = context.block(merge).label;
  draft.replace(header.merge, ir::statement(ir::Op::OpSelectionMerge, {merge_label, ir::literal(0)}));
  const ir::Instruction& branch = draft.current(header.terminator);
  if (branch.is(ir::Op::OpBranch) && ir::Branch(branch).target() == merge_label) {
    draft.remove(header.merge);
  } else if (branch.is(ir::Op::OpBranch)) {
    draft.replace(header.terminator,
                  ir::statement(ir::Op::OpBranchConditional,
                                {draft.bool_constant(true), ir::Branch(branch).target(), merge_label}));
  }
  draft.repair_control_flow();
}

}  // namespace

Opportunities find_loops_to_selections(const ir::Context& context) {
  const auto& constructs = context.get<analysis::Constructs>();
  Opportunities found;
  for (const ir::BlockId loop : constructs.headers())
    if (constructs.is_loop(loop))
      found.push_back(
          {key_of(context.terminator(loop)), 2, [loop](Draft& draft) { turn_into_selection(draft, loop); }});
  return found;
}

}  // namespace spvshrink::reduce
