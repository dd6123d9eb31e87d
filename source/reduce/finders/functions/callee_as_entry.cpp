#include "analysis/control/call_graph.h"
#include "ir/queries.h"
#include "reduce/finders/functions/detach.h"

namespace spvshrink::reduce {
namespace {

void make_entry(Draft& draft, ir::FunctionId function, ir::FunctionId old_entry) {
  const ir::Context& context = draft.context();
  const ir::Function& callee = context.function(function);
  // One per batch: a second callee might be called by the first.
  if (!draft.claim(context.entry_points()[0])) return;
  detach_signature(draft, function);
  for (const ir::Index call : context.get<analysis::CallGraph>().calls_to(function)) draft.remove(call);
  for (const ir::Use& use : context.uses(context.function(old_entry).id))
    if (context.section(ir::Section::Settings).contains(use.user))
      draft.modify(use.user).operands[use.operand] = callee.id;
}

}  // namespace

Opportunities find_callees_to_promote(const ir::Context& context) {
  const auto& calls = context.get<analysis::CallGraph>();
  // The entry function that each function is called from, and the instructions on the way.
  std::vector<ir::FunctionId> entry(context.functions().size());
  std::vector<size_t> above(context.functions().size());
  Opportunities found;
  for (auto next = calls.callees_first().rbegin(); next != calls.callees_first().rend(); ++next) {
    const ir::FunctionId function = *next;
    const ir::FunctionId caller = context.function_of(calls.shortest_call_to(function));
    entry[function] = caller.valid() ? entry[caller] : function;
    if (!caller.valid() || !entry[function].valid()) continue;
    above[function] = above[caller] + context.function(caller).all.size();
    if (ir::is_entry_point(context, context.function(function).id) || !can_detach_signature(context, function))
      continue;
    found.push_back(
        {key_of(context[context.function(function).all.first]), above[function],
         [function, old_entry = entry[function]](Draft& draft) { make_entry(draft, function, old_entry); }});
  }
  return found;
}

}  // namespace spvshrink::reduce
