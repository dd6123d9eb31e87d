#include "reduce/opportunity.h"
#include "transform/sweep.h"

namespace spvshrink::reduce {

Opportunities find_unused(const ir::Context& context) {
  Opportunities found;
  for (const ir::Index index : context.instructions())
    if (!context[index].is(ir::Op::OpFunction) && transform::is_unused(context, index))
      found.push_back(removal(context, index));
  return found;
}

}  // namespace spvshrink::reduce
