#include <algorithm>

#include "ir/queries.h"
#include "reduce/opportunity.h"
#include "transform/remove_value.h"

namespace spvshrink::reduce {

Opportunities find_function_removals(const ir::Context& context) {
  Opportunities found;
  for (const ir::FunctionId function : context.functions()) {
    const ir::Range<ir::Index> all = context.function(function).all;
    const std::span<const ir::Use> uses = context.uses(context[all.first].result);
    if (!std::all_of(uses.begin(), uses.end(), [&](const ir::Use& use) {
          return ir::is_descriptive(context, use) || transform::can_remove(context, use.user);
        }))
      continue;
    found.push_back({key_of(context[all.first]), all.size(),
                     [all, uses](Draft& draft) {
                       for (const ir::Use& use : uses)
                         if (!ir::is_descriptive(draft.context(), use))
                           transform::remove_with_users(draft, use.user, draft.placeholders());
                       draft.remove(all);
                     },
                     0, all});
  }
  return found;
}

}  // namespace spvshrink::reduce
