#include "analysis/control/constructs.h"
#include "ir/queries.h"
#include "reduce/opportunity.h"

namespace spvshrink::reduce {
namespace {

void skip_block(Draft& draft, ir::BlockId block) {
  const ir::Context& context = draft.context();
  const auto& cfg = context.get<analysis::Cfg>();
  const ir::Block& target = context.block(cfg.successors(block)[0]);
  if (draft.removed(target.all.first) || !draft.claim(context.block(block).all.first)) return;
  draft.claim(target.all.first);
  const ir::Id first_predecessor = context.block(cfg.predecessors(block)[0]).label;
  for (const ir::Use& use : context.uses(context.block(block).label))
    if (!ir::is_descriptive(context, use))
      draft.modify(use.user).operands[use.operand] =
          context[use.user].is(ir::Op::OpPhi) ? first_predecessor : target.label;
  draft.remove(context.block(block).all);
  draft.repair_control_flow();
}

}  // namespace

// Where a block holds nothing but a branch, its target takes its place, even as a merge block or continue target.
Opportunities find_blocks_to_skip(const ir::Context& context) {
  const auto& cfg = context.get<analysis::Cfg>();
  Opportunities found;
  for (const ir::BlockId block : context.blocks()) {
    if (context.block(block).all.size() != 2 || !context.terminator(block).is(ir::Op::OpBranch) ||
        !context.get<analysis::Constructs>().in_structure(block) || cfg.predecessors(block).empty() ||
        cfg.successors(block)[0] == block)
      continue;
    found.push_back({key_of(context.terminator(block)), 2, [block](Draft& draft) { skip_block(draft, block); }});
  }
  return found;
}

}  // namespace spvshrink::reduce
