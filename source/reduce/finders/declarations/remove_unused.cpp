#include "reduce/opportunity.h"
#include "transform/sweep.h"

namespace spvshrink::reduce {

Opportunities find_unused(const ir::Context& context) {
  Opportunities found;
  for (const ir::Index index : context.instructions()) {
    if (context[index].is(ir::Op::OpFunction) || !transform::is_unused(context, index)) continue;
    found.push_back({key_of(context[index]), 1, [index](Draft& draft) { draft.remove(index); }});
  }
  return found;
}

}  // namespace spvshrink::reduce
