#include "analysis/control/call_graph.h"
#include "reduce/finders/functions/detach.h"
#include "transform/idioms.h"
#include "transform/inline/inline_calls.h"

namespace spvshrink::reduce {
namespace {

// The first entry point's function, or in a library the first function with a body.
ir::FunctionId host_function(const ir::Context& context) {
  if (!context.entry_points().empty())
    return context.function_named(ir::EntryPoint(context[context.entry_points()[0]]).function());
  for (const ir::FunctionId function : context.functions())
    if (!context.function(function).blocks.empty()) return function;
  return {};
}

// Each function gets a call from the host, which is then inlined.
void move_bodies(Draft& draft, std::span<const ir::Index> headers) {
  const ir::Context& context = draft.context();
  ir::Builder host(draft, context.block(context.function(host_function(context)).blocks.first).end_of_code());
  std::vector<ir::Id> calls;
  for (const ir::Index header : headers) {
    detach_signature(draft, context.function_of(header));
    for (const ir::Use& use : context.uses(context[header].result))
      if (context.section(ir::Section::Settings).contains(use.user)) draft.remove(use.user);
    calls.push_back(
        host.value(ir::Op::OpFunctionCall, draft.declare(ir::Op::OpTypeVoid, ir::Id::None), {context[header].result}));
  }
  draft.then([calls = std::move(calls), placeholders = draft.placeholders()](const ir::Context& called) {
    std::vector<ir::Index> places;
    for (const ir::Id call : calls) places.push_back(called.index_of(call));
    ir::Editor editor(called);
    transform::inline_calls(editor, places, placeholders);
    return editor.finish();
  });
}

}  // namespace

// For a function that nothing calls, a further entry point among them, and that stays only for what its body holds.
Opportunities find_bodies_to_move(const ir::Context& context) {
  constexpr size_t kFunctionOverhead = 4;
  Opportunities found;
  const ir::FunctionId host = host_function(context);
  if (!host.valid() || context.function(host).blocks.empty()) return found;
  for (const ir::FunctionId function : context.functions())
    if (function != host && context.get<analysis::CallGraph>().calls_to(function).empty() &&
        can_detach_signature(context, function))
      found.push_back(batched(context, context.function(function).all.first, kFunctionOverhead, move_bodies));
  return found;
}

}  // namespace spvshrink::reduce
