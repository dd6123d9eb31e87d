#include "analysis/control/call_graph.h"
#include "ir/queries.h"

namespace spvshrink::analysis {

CallGraph::CallGraph(const ir::Context& context)
    : shortest_call_(context.functions().size()), reaches_recursion_(context.functions().size()) {
  Grouped<ir::Index>::Pairs by_caller;
  Grouped<ir::Index>::Pairs by_callee;
  for (const ir::Index index : context.code()) {
    if (!context[index].is(ir::Op::OpFunctionCall) || !context.block_of(index).valid()) continue;
    const ir::FunctionId callee = ir::callee_of(context, context[index]);
    if (!callee.valid()) continue;
    by_caller.emplace_back(context.function_of(index), index);
    by_callee.emplace_back(callee, index);
  }
  calls_in_ = {context.functions().size(), by_caller};
  calls_to_ = {context.functions().size(), by_callee};
  order_functions(context);
  find_shortest_calls(context);
}

void CallGraph::order_functions(const ir::Context& context) {
  std::vector<size_t> waiting_for(context.functions().size());
  for (const ir::FunctionId function : context.functions()) {
    waiting_for[function] = calls_in(function).size();
    if (waiting_for[function] == 0) callees_first_.push_back(function);
  }
  for (size_t done = 0; done < callees_first_.size(); ++done)
    for (const ir::Index call : calls_to(callees_first_[done]))
      if (--waiting_for[context.function_of(call)] == 0) callees_first_.push_back(context.function_of(call));
  for (const ir::FunctionId function : context.functions()) {
    if (waiting_for[function] == 0) continue;
    reaches_recursion_[function] = true;
    callees_first_.push_back(function);
  }
}

void CallGraph::find_shortest_calls(const ir::Context& context) {
  std::vector<bool> seen(context.functions().size());
  std::vector<ir::FunctionId> queue;
  const auto reach = [&](ir::Id id, ir::Index call) {
    const ir::FunctionId function = context.function_named(id);
    if (!function.valid() || seen[function]) return;
    seen[function] = true;
    shortest_call_[function] = call;
    queue.push_back(function);
  };
  for (const ir::Index entry_point : context.entry_points())
    reach(ir::EntryPoint(context[entry_point]).function(), ir::Index());
  for (size_t done = 0; done < queue.size();)
    for (const ir::Index call : calls_in(queue[done++])) reach(ir::Call(context[call]).callee(), call);
}

}  // namespace spvshrink::analysis
