#include "reduce/finders/entry_points.h"

#include <unordered_set>

#include "ir/queries.h"

namespace spvshrink::reduce {

size_t fewest_entry_points(const ir::Context& context) {
  return ir::has_capability(context, spv::Capability::Linkage) ? 0 : 1;
}

void remove_entry_points(Draft& draft, std::span<const ir::Index> unwanted) {
  const ir::Context& context = draft.context();
  const size_t most = context.entry_points().size() - fewest_entry_points(context);
  for (const ir::Index index : unwanted.first(std::min(most, unwanted.size()))) draft.remove(index);
  std::unordered_set<ir::Id> still_entered;
  for (const ir::Index index : context.entry_points())
    if (!draft.removed(index)) still_entered.insert(ir::EntryPoint(context[index]).function());
  for (const ir::Index index : context.section(ir::Section::Settings))
    if (ir::is_mode(context[index].opcode) && !still_entered.contains(ir::ExecutionMode(context[index]).function()))
      draft.remove(index);
}

}  // namespace spvshrink::reduce
