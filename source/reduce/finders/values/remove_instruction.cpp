#include <map>

#include "ir/queries.h"
#include "reduce/opportunity.h"
#include "transform/remove_value.h"

namespace spvshrink::reduce {

// Slices batch instructions by their place. These are batched by opcode, for failures that need much of one kind.
Opportunities find_instruction_removals(const ir::Context& context) {
  std::map<ir::Op, uint8_t> tiers;
  Opportunities found;
  for (const ir::Index index : context.instructions()) {
    if (!transform::can_remove(context, index) || ir::is_debug_info(context, context[index])) continue;
    // A variable takes its loads and stores along.
    const size_t gain = 1 + (ir::is_variable(context[index].opcode) ? context.uses(context[index].result).size() : 0);
    found.push_back({key_of(context[index]), gain,
                     [index](Draft& draft) { transform::remove_with_users(draft, index, draft.placeholders()); },
                     tiers.try_emplace(context[index].opcode, static_cast<uint8_t>(tiers.size())).first->second});
  }
  return found;
}

}  // namespace spvshrink::reduce
