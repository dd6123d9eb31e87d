
#include "analysis/control/call_graph.h"
#include "reduce/opportunity.h"
#include "transform/idioms.h"
#include "transform/signature.h"

namespace spvshrink::reduce {
namespace {

bool can_become_entry(const ir::Context& context, ir::FunctionId function) {
  for (size_t number = 0; number < context.function(function).parameters.size(); ++number)
    if (!transform::can_drop_parameter(context, function, number)) return false;
  return !context.function(function).blocks.empty() && !ir::is_entry_point(context, context.function(function).id) &&
         transform::has_free_signature(context, function) &&
         (transform::returns_void(context, function) || transform::can_drop_result(context, function)) &&
         ir::find_decoration(context, context.function(function).id, spv::Decoration::LinkageAttributes) == nullptr;
}

void make_entry(Draft& draft, ir::FunctionId function, ir::FunctionId old_entry) {
  const ir::Context& context = draft.context();
  const ir::Function& callee = context.function(function);
  // One per batch: a second callee might be called by the first.
  if (!draft.claim(context.entry_points()[0])) return;
  transform::change_signature(draft, function, std::vector<bool>(callee.parameters.size(), true),
                              !transform::returns_void(context, function), draft.placeholders());
  for (const ir::Index call : context.get<analysis::CallGraph>().calls_to(function)) draft.remove(call);
  // What the function returned is the point of its body, though nothing uses it any more.
  for (const ir::BlockId block : callee.blocks) {
    const ir::Index returned = context.index_of(ir::Return(context.terminator(block)).value());
    if (context.terminator(block).is(ir::Op::OpReturnValue) && context.block_of(returned).valid()) draft.pin(returned);
  }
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
    if (!can_become_entry(context, function)) continue;
    found.push_back(
        {key_of(context[context.function(function).all.first]), above[function],
         [function, old_entry = entry[function]](Draft& draft) { make_entry(draft, function, old_entry); }});
  }
  return found;
}

}  // namespace spvshrink::reduce
