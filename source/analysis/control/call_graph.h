#pragma once

#include "ir/context.h"

namespace spvshrink::analysis {

// Who calls whom. Calls are given as the indices of their OpFunctionCall.
class CallGraph {
 public:
  explicit CallGraph(const ir::Context& context);

  std::span<const ir::Index> calls_in(ir::FunctionId caller) const { return calls_in_[caller]; }
  std::span<const ir::Index> calls_to(ir::FunctionId callee) const { return calls_to_[callee]; }
  // The last call of a shortest chain from an entry point. Invalid for entry points and for what they never reach.
  ir::Index shortest_call_to(ir::FunctionId callee) const { return shortest_call_[callee]; }
  // Every function, each after those that it calls, as far as recursion allows.
  const std::vector<ir::FunctionId>& callees_first() const { return callees_first_; }
  // Whether the function is on a cycle of calls, or calls into one.
  bool reaches_recursion(ir::FunctionId function) const { return reaches_recursion_[function]; }

 private:
  void order_functions(const ir::Context& context);
  void find_shortest_calls(const ir::Context& context);

  Grouped<ir::Index> calls_in_;
  Grouped<ir::Index> calls_to_;
  std::vector<ir::Index> shortest_call_;
  std::vector<ir::FunctionId> callees_first_;
  std::vector<bool> reaches_recursion_;
};

}  // namespace spvshrink::analysis
