#include "analysis/control/call_graph.h"
#include "reduce/opportunity.h"
#include "transform/inline/inline_calls.h"

namespace spvshrink::reduce {
namespace {

void inline_subjects(Draft& draft, std::span<const ir::Index> calls) {
  transform::inline_calls(draft, calls, draft.placeholders());
}

Opportunities find_calls(const ir::Context& context, bool only_call) {
  constexpr size_t kFunctionOverhead = 5;
  Opportunities found;
  for (const ir::FunctionId callee : context.functions()) {
    const std::span<const ir::Index> calls = context.get<analysis::CallGraph>().calls_to(callee);
    if ((calls.size() == 1) != only_call) continue;
    for (const ir::Index call : calls)
      if (transform::can_inline(context, call))
        found.push_back(
            batched(context, call, kFunctionOverhead + context.function(callee).parameters.size(), inline_subjects));
  }
  return found;
}

}  // namespace

Opportunities find_single_calls(const ir::Context& context) { return find_calls(context, true); }
Opportunities find_shared_calls(const ir::Context& context) { return find_calls(context, false); }

}  // namespace spvshrink::reduce
