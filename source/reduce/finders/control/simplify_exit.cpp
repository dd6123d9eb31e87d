#include "analysis/control/cfg.h"
#include "reduce/opportunity.h"
#include "transform/idioms.h"

namespace spvshrink::reduce {

// A function without a result simply returns; one with a result can do without the value by never returning.
Opportunities find_exits_to_simplify(const ir::Context& context) {
  Opportunities found;
  for (const ir::BlockId block : context.blocks()) {
    const ir::Index index = context.block(block).terminator;
    const ir::Op opcode = context[index].opcode;
    if (!index.valid() || ir::is_branch(opcode)) continue;
    const ir::Op simplest =
        transform::returns_void(context, context.block(block).function) ? ir::Op::OpReturn : ir::Op::OpUnreachable;
    if (opcode == simplest || (opcode == ir::Op::OpUnreachable && !context.get<analysis::Dominators>().contains(block)))
      continue;
    found.push_back({key_of(context[index]), 0, [index, simplest](Draft& draft) {
                       const bool is_allowed = draft.placeholders() == transform::Placeholder::Undef;
                       if (is_allowed || simplest == ir::Op::OpReturn) draft.replace(index, ir::statement(simplest));
                     }});
  }
  return found;
}

}  // namespace spvshrink::reduce
