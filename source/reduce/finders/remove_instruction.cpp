#include "ir/queries.h"
#include "reduce/opportunity.h"
#include "transform/remove_value.h"

namespace spvshrink::reduce {

Opportunities find_instruction_removals(const ir::Context& context) {
  Opportunities found;
  for (const ir::Index index : context.instructions()) {
    if (!transform::can_remove(context, index) || ir::is_debug_info(context, context[index])) continue;
    // A variable takes its loads and stores along.
    const size_t gain = 1 + (ir::is_variable(context[index].opcode) ? context.uses(context[index].result).size() : 0);
    found.push_back({key_of(context[index]), gain,
                     [index](Draft& draft) { transform::remove_with_users(draft, index, draft.placeholders()); }});
  }
  return found;
}

}  // namespace spvshrink::reduce
