#include "reduce/opportunity.h"
#include "transform/ssa/promote_variables.h"

namespace spvshrink::reduce {
namespace {

void promote_subjects(Draft& draft, std::span<const ir::Index> variables) {
  transform::promote_variables(draft, variables, draft.placeholders());
}

}  // namespace

Opportunities find_variables_to_promote(const ir::Context& context) {
  Opportunities found;
  for (const ir::Index index : context.instructions())
    if (context[index].is(ir::Op::OpVariable) && transform::can_promote(context, index))
      found.push_back(batched(context, index, context.uses(context[index].result).size(), promote_subjects));
  return found;
}

}  // namespace spvshrink::reduce
