#include <algorithm>
#include <cassert>

#include "exec/definedness/interpreter.h"
#include "ir/constants.h"
#include "ir/queries.h"

namespace spvshrink::definedness {

using ir::Op;

// How many logical operators a branch's condition is followed through.
constexpr int kDeepestCondition = 6;

std::optional<Flow> Interpreter::run_function(ir::FunctionId function, Flow flow) {
  if (!program_.constructs.sound(function) || ++depth_ > kDeepestNesting ||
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

void Interpreter::run_block(Region& region, ir::BlockId block, Flow flow) {
  const ir::Block& layout = context_.block(block);
  spend(layout.all.size());
  std::vector<Value> carried = std::move(flow.carried);
  flow.carried.clear();
  auto next = carried.begin();
  for (const ir::Index phi : context_.phis(block))
    if (next != carried.end()) values_[phi] = std::move(*next++);
  for (const ir::Index escaped : program_.escaping(program_.constructs.merged_header(block)))
    if (next != carried.end()) values_[escaped] = std::move(*next++);

  for (const ir::Index index : ir::Range<ir::Index>{layout.body().first, layout.end_of_code()}) {
    if (context_[index].is(Op::OpFunctionCall)) {
      if (!run_call(index, flow)) return;
    } else if (!context_[index].is(Op::OpPhi)) {
      run_instruction(index, flow);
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
  for (const ir::Index parameter : context_.function(callee).parameters) values_[parameter] = value(call.id(operand++));
  std::optional<Flow> after = run_function(callee, std::move(flow));
  if (!after) return false;
  flow = *std::move(after);
  if (!flow.carried.empty()) values_[index] = std::move(flow.carried.front());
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
    if (terminator.is(Op::OpReturnValue)) flow.carried = {refined_value(ir::Return(terminator).value(), flow)};
    flow.variables.resize(region.callers_variables);
    join_into(region.returned, std::move(flow));
  } else if (terminator.is(Op::OpUnreachable)) {
    suspect(Hazard::Unreachable, context_.block(block).terminator, Cell(), flow);
  }
}

void Interpreter::run_conditional(Region& region, ir::BlockId block, Flow flow) {
  const ir::BranchConditional branch(context_.terminator(block));
  const Cell condition = cell(branch.condition(), 0, flow);
  require_defined(context_.block(block).terminator, condition, flow);
  if (const auto known = condition.range.constant())
    return follow(region, block, *known != 0 ? branch.if_true() : branch.if_false(), std::move(flow));

  spend(flow.variables.size() / 8);
  flow.foreign |= condition.foreign;
  Flow taken = flow;
  const bool can_hold = assume(taken, condition, true);
  const bool can_fail = assume(flow, condition, false);
  if (can_hold && can_fail) {
    taken.path = mix(flow.path, condition.history);
    flow.path -= taken.path;
  }
  if (can_hold) follow(region, block, branch.if_true(), std::move(taken));
  if (can_fail) follow(region, block, branch.if_false(), std::move(flow));
}

void Interpreter::run_switch(Region& region, ir::BlockId block, Flow flow) {
  const ir::Instruction& branch = context_.terminator(block);
  const Cell selector = cell(ir::Switch(branch).selector(), 0, flow);
  require_defined(context_.block(block).terminator, selector, flow);
  flow.foreign |= selector.foreign;
  const uint64_t whole_path = flow.path;
  const size_t words = selector.range.width() > 32 ? 2 : 1;
  uint64_t cases = 0;
  for (size_t operand = 2; operand + words < branch.size(); operand += words + 1) {
    const uint64_t bits = ir::literal_bits(branch, operand, selector.range.width());
    const Interval matched = Interval::exactly(bits, selector.range.width());
    if (!selector.range.contains(matched)) continue;
    spend(1 + flow.variables.size() / 8);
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
    flow.carried.push_back(refined_value(ir::Phi(context_[phi]).value_from(context_.block(from).label), flow));
  // Each round of a loop overwrites its values, so those of the round that leaves must travel along.
  for (const ir::Index escaping : program_.escaping(program_.constructs.merged_header(target)))
    flow.carried.push_back(refined_value(context_[escaping].result, flow));
  spend(flow.carried.size());
  wait_at(region, program_.constructs.position(target), std::move(flow));
}

void Interpreter::wait_at(Region& region, uint32_t position, Flow flow) {
  const auto earlier = region.waiting.find(position);
  if (earlier == region.waiting.end()) {
    region.waiting.emplace(position, std::move(flow));
  } else {
    join(earlier->second, flow);
  }
}

void Interpreter::join(Flow& into, const Flow& other) {
  std::vector<std::pair<size_t, Shortcut>> found;
  for (size_t index = 0; index < std::min(into.carried.size(), other.carried.size()); ++index) {
    const std::vector<Cell>& a = into.carried[index].cells;
    const std::vector<Cell>& b = other.carried[index].cells;
    if (a.size() != 1 || b.size() != 1 || a[0].range.width() != 1 || a[0].identity == b[0].identity) continue;
    if (const auto known = a[0].range.constant()) {
      found.push_back({index, {*known == 0, b[0], other.facts}});
    } else if (const auto other_known = b[0].range.constant()) {
      found.push_back({index, {*other_known == 0, a[0], into.facts}});
    }
  }
  spend(joiner_.join(into, other) / 4);
  for (auto& [index, shortcut] : found) shortcuts_.emplace(into.carried[index].cells[0].identity, std::move(shortcut));
}

void Interpreter::join_into(std::optional<Flow>& into, Flow flow) {
  if (into) {
    join(*into, flow);
  } else {
    into = std::move(flow);
  }
}

bool Interpreter::assume_shortcut(Flow& flow, const Shortcut& shortcut, int depth) {
  for (const Flow::Fact& fact : shortcut.facts)
    flow.learn(fact.identity, flow.refined({.range = fact.range, .identity = fact.identity}).range);
  return assume(flow, shortcut.incoming, shortcut.truth, depth + 1);
}

// False if the condition cannot have this truth.
bool Interpreter::assume(Flow& flow, const Cell& condition, bool truth, int depth) {
  if (const auto known = flow.refined(condition).range.constant()) return (*known != 0) == truth;
  flow.learn(condition.identity, Interval::exactly(truth, 1));
  if (depth > kDeepestCondition) return true;
  if (const auto shortcut = shortcuts_.find(condition.identity); shortcut != shortcuts_.end())
    return shortcut->second.truth != truth || assume_shortcut(flow, shortcut->second, depth);
  const auto found = conditions_.find(condition.identity);
  if (found == conditions_.end()) return true;
  const Condition& test = found->second;
  if (test.operation == code(Op::OpLogicalNot)) return assume(flow, test.a, !truth, depth + 1);
  const auto comparison = comparison_of(test.operation);
  if (!comparison) {
    if ((test.operation == code(Op::OpLogicalAnd)) != truth) return true;
    return assume(flow, test.a, truth, depth + 1) && assume(flow, test.b, truth, depth + 1);
  }
  const Interval a = flow.refined(test.a).range;
  const Interval b = flow.refined(test.b).range;
  const auto narrowed = assuming(*comparison, a, b, truth);
  if (narrowed && narrowed->first.span() < a.span()) flow.learn(test.a.identity, narrowed->first);
  if (narrowed && narrowed->second.span() < b.span()) flow.learn(test.b.identity, narrowed->second);
  return narrowed.has_value();
}

}  // namespace spvshrink::definedness
