#include "exec/definedness/interpreter/interpreter.h"

#include <algorithm>
#include <cassert>

#include "ir/constants.h"
#include "ir/queries.h"

namespace spvshrink::definedness {

using ir::Op;

Trace Interpreter::run(const Invocation& invocation, size_t most_steps) {
  recorder_.start(invocation, most_steps);
  depth_ = 0;
  call_stack_.clear();
  conditions_.forget_all();
  aliasing_.forget_calls();
  try {
    const std::optional<Flow> end = run_function(program_.entry, variables_.initial_flow());
    if (end && program_.stage != spv::ExecutionModel::Geometry) variables_.check_outputs(*end);
  } catch (const GiveUp&) {
    recorder_.trace().complete = false;
  }
  return std::move(recorder_.trace());
}

std::optional<Flow> Interpreter::run_function(ir::FunctionId function, Flow flow) {
  ++depth_;
  if (!program_.constructs.sound(function) || depth_ > kDeepestNesting ||
      std::find(call_stack_.begin(), call_stack_.end(), function) != call_stack_.end())
    throw GiveUp();
  call_stack_.push_back(function);
  const std::span<const ir::BlockId> order = program_.constructs.order(function);
  const uint32_t first = program_.constructs.position(order.front());
  Region region{function, flow.variables.size()};
  region.waiting.emplace(first, std::move(flow));
  run_blocks(region, first, first + static_cast<uint32_t>(order.size()));
  // Only control flow that breaks the structure leaves something behind.
  if (!region.waiting.empty()) throw GiveUp();
  assert(!region.returned || region.returned->variables.size() == region.callers_variables);
  call_stack_.pop_back();
  --depth_;
  return std::move(region.returned);
}

void Interpreter::run_blocks(Region& region, uint32_t first, uint32_t limit) {
  const std::span<const ir::BlockId> order = program_.constructs.order(region.function);
  for (uint32_t position = first;; ++position) {
    const auto next = region.waiting.lower_bound(position);
    if (next == region.waiting.end() || next->first >= limit) return;
    position = next->first;
    Flow flow = std::move(next->second);
    region.waiting.erase(next);
    const ir::BlockId block = order[position - program_.constructs.position(order.front())];
    if (program_.constructs.is_loop(block)) {
      run_loop(region, block, std::move(flow));
    } else {
      run_block(region, block, std::move(flow));
    }
  }
}

void Interpreter::run_loop(Region& region, ir::BlockId header, Flow entry) {
  ++depth_;
  if (depth_ > kDeepestNesting) throw GiveUp();
  const uint32_t first = program_.constructs.position(header);
  Region exits = loops_.run(region, header, std::move(entry), [&](Region& inner, Flow flow) {
    run_block(inner, header, std::move(flow));
    run_blocks(inner, first + 1, first + static_cast<uint32_t>(program_.constructs.blocks(header).size()));
  });
  for (auto& [position, flow] : exits.waiting) wait_at(region, position, std::move(flow));
  if (exits.returned) join_into(region.returned, *std::move(exits.returned));
  --depth_;
}

void Interpreter::run_block(Region& region, ir::BlockId block, Flow flow) {
  const ir::Block& layout = context_.block(block);
  recorder_.spend(layout.all.size());
  std::vector<Value> carried = std::move(flow.carried);
  flow.carried.clear();
  auto next = carried.begin();
  for (const ir::Index phi : context_.phis(block)) {
    if (next != carried.end()) values_.at(phi) = std::move(*next++);
    if (program_.relaxed[phi]) arithmetic_.relax(phi);
  }
  for (const ir::Index escaped : program_.escaping(program_.constructs.merged_header(block)))
    if (next != carried.end()) values_.at(escaped) = std::move(*next++);

  for (const ir::Index index : ir::Range<ir::Index>{layout.body().first, layout.end_of_code()}) {
    if (context_[index].is(Op::OpFunctionCall)) {
      if (!run_call(index, flow)) return;
    } else if (!context_[index].is(Op::OpPhi)) {
      instructions_.run(index, flow);
    }
  }
  run_terminator(region, block, std::move(flow));
}

// False if the callee never returns.
bool Interpreter::run_call(ir::Index index, Flow& flow) {
  const ir::Instruction& call = context_[index];
  const ir::FunctionId callee = ir::callee_of(context_, call);
  if (!callee.valid()) throw GiveUp();
  size_t operand = 1;
  const ir::Function& function = context_.function(callee);
  for (const ir::Index parameter : function.parameters) {
    values_.at(parameter) = values_.of(call.id(operand++));
    if (program_.relaxed[parameter]) arithmetic_.relax(parameter);
  }
  aliasing_.enter(index, function.parameters);
  std::optional<Flow> after = run_function(callee, std::move(flow));
  values_.at(index) = after && !after->carried.empty() ? std::move(after->carried.front()) : Value();
  aliasing_.leave(values_.at(index));
  if (!after) return false;
  if (program_.relaxed[index] || program_.relaxed[function.all.first]) arithmetic_.relax(index);
  flow = *std::move(after);
  flow.carried.clear();
  return true;
}

void Interpreter::run_terminator(Region& region, ir::BlockId block, Flow flow) {
  const ir::Instruction& terminator = context_.terminator(block);
  if (terminator.is(Op::OpBranch)) {
    follow(region, block, ir::Branch(terminator).target(), std::move(flow));
  } else if (terminator.is(Op::OpBranchConditional)) {
    run_conditional(region, block, std::move(flow));
  } else if (terminator.is(Op::OpSwitch)) {
    run_switch(region, block, std::move(flow));
  } else if (ir::is_return(terminator.opcode)) {
    if (terminator.is(Op::OpReturnValue)) flow.carried = {values_.refined(ir::Return(terminator).value(), flow)};
    flow.variables.resize(region.callers_variables);
    join_into(region.returned, std::move(flow));
  } else if (terminator.is(Op::OpUnreachable)) {
    recorder_.suspect(Hazard::Unreachable, context_.block(block).terminator, Cell(), flow);
  } else if (terminator.size() > 0) {
    recorder_.suspect(Hazard::NotUnderstood, context_.block(block).terminator, values_.summary(terminator), flow);
  }
}

void Interpreter::run_conditional(Region& region, ir::BlockId block, Flow flow) {
  const ir::BranchConditional branch(context_.terminator(block));
  const Cell condition = values_.cell(branch.condition(), 0, flow);
  recorder_.require_defined(context_.block(block).terminator, condition, flow);
  if (const auto known = condition.range.constant())
    return follow(region, block, *known != 0 ? branch.if_true() : branch.if_false(), std::move(flow));

  recorder_.spend(flow.variables.size() / 8);
  flow.foreign |= condition.foreign;
  Flow taken = flow;
  const bool can_hold = conditions_.assume(taken, condition, true);
  const bool can_fail = conditions_.assume(flow, condition, false);
  if (can_hold && can_fail) {
    taken.path = mix(flow.path, condition.history);
    flow.path -= taken.path;
  }
  if (can_hold) follow(region, block, branch.if_true(), std::move(taken));
  if (can_fail) follow(region, block, branch.if_false(), std::move(flow));
}

void Interpreter::run_switch(Region& region, ir::BlockId block, Flow flow) {
  const ir::Instruction& branch = context_.terminator(block);
  const Cell selector = values_.cell(ir::Switch(branch).selector(), 0, flow);
  recorder_.require_defined(context_.block(block).terminator, selector, flow);
  flow.foreign |= selector.foreign;
  const uint64_t whole_path = flow.path;
  const size_t words = selector.range.width() > 32 ? 2 : 1;
  uint64_t cases = 0;
  for (size_t operand = 2; operand + words < branch.size(); operand += words + 1) {
    const uint64_t bits = ir::literal_bits(branch, operand, selector.range.width());
    const Interval matched = Interval::exactly(bits, selector.range.width());
    if (!selector.range.contains(matched)) continue;
    recorder_.spend(1 + flow.variables.size() / 8);
    Flow taken = flow;
    taken.learn(selector.identity, matched);
    const bool is_last_value = cases++ == selector.range.span();
    if (!is_last_value) taken.path = mix(whole_path, selector.history, bits);
    flow.path -= taken.path;
    follow(region, block, branch.id(operand + words), std::move(taken));
    if (is_last_value) return;
  }
  follow(region, block, ir::Switch(branch).default_target(), std::move(flow));
}

void Interpreter::follow(Region& region, ir::BlockId from, ir::Id label, Flow flow) {
  const ir::BlockId target = context_.block_labelled(label);
  if (!target.valid() || !program_.constructs.in_structure(target)) throw GiveUp();
  for (const ir::Index phi : context_.phis(target))
    flow.carried.push_back(values_.refined(ir::Phi(context_[phi]).value_from(context_.block(from).label), flow));
  // Each round of a loop overwrites its values, so those of the round that leaves must travel along.
  for (const ir::Index escaping : program_.escaping(program_.constructs.merged_header(target)))
    flow.carried.push_back(values_.refined(context_[escaping].result, flow));
  recorder_.spend(flow.carried.size());
  wait_at(region, program_.constructs.position(target), std::move(flow));
}

void Interpreter::wait_at(Region& region, uint32_t position, Flow flow) {
  const auto earlier = region.waiting.find(position);
  if (earlier == region.waiting.end()) {
    region.waiting.emplace(position, std::move(flow));
  } else {
    conditions_.join(earlier->second, flow);
  }
}

void Interpreter::join_into(std::optional<Flow>& into, Flow flow) {
  if (into) {
    conditions_.join(*into, flow);
  } else {
    into = std::move(flow);
  }
}

}  // namespace spvshrink::definedness
