#include "reduce/finders/entry_points.h"

namespace spvshrink::reduce {

Opportunities find_entry_point_removals(const ir::Context& context) {
  Opportunities found;
  if (context.entry_points().size() <= fewest_entry_points(context)) return found;
  for (const ir::Index index : context.entry_points()) {
    const ir::FunctionId function = context.function_named(ir::EntryPoint(context[index]).function());
    found.push_back(
        batched(context, index, function.valid() ? context.function(function).all.size() : 1, remove_entry_points));
    if (function.valid()) found.back().takes = context.function(function).all;
  }
  return found;
}

}  // namespace spvshrink::reduce
