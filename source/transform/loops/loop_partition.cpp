#include "transform/loops/loop_partition.h"

#include <algorithm>

#include "analysis/loops/loop_dependence.h"
#include "ir/queries.h"
#include "support/strong_components.h"
#include "transform/loops/loop_needs.h"
#include "transform/loops/loop_shape.h"

// A statement is an instruction that exactly one part must hold: it has an effect, carries a value from one iteration
// to the next, or gives a value that only the code after the loop wants. All else is computed again by each part that
// needs it, so no value ever passes from one part to another except through the memory that the loop already used.
namespace spvshrink::transform {
namespace {

using ir::BlockId;
using ir::Op;

class LoopPartitioner {
 public:
  LoopPartitioner(const ir::Context& context, BlockId header)
      : context_(context),
        constructs_(context.get<analysis::Constructs>()),
        memory_(context.get<analysis::Memory>()),
        variables_(context.get<analysis::LocalVariables>()),
        loops_(context.get<analysis::Loops>()),
        header_(header),
        graph_(context, header),
        copied_(graph_.size(), true),
        in_control_(graph_.size()),
        is_statement_(graph_.size()) {}

  Result<LoopPartition> partition(size_t most_parts) {
    // Whatever variables the exits depend on, every part has its own run of them.
    mark_needs(graph_.node(context_.block(header_).terminator), in_control_);
    for (Node node = 0; node < graph_.size(); ++node) {
      if (graph_.is_variable(node))
        copied_[node] = in_control_[node] || is_cheap_to_copy(context_[graph_.index(node)].result);
      if (in_control_[node] && has_effect(node))
        return Error{"its exit depends on an atomic or a call with side effects"};
    }
    find_statements();
    if (statements_.size() < 2) return Error{"it has only one statement"};
    if (!add_memory_order()) return Error{"its exit depends on memory that it writes"};
    add_value_order();

    std::vector<std::vector<Node>> groups = group_statements(most_parts);
    if (groups.size() < 2) return Error{"its statements all depend on each other"};
    groups[0].insert(groups[0].end(), riders_.begin(), riders_.end());
    LoopPartition result{header_};
    for (const std::vector<Node>& group : groups) result.parts.push_back(instructions_for(group));
    return result;
  }

 private:
  using Node = LoopNeeds::Node;

  bool is_copied_access(Node node) const {
    return graph_.variable_of(node) != LoopNeeds::kOutside && copied_[graph_.variable_of(node)];
  }
  bool has_effect(Node node) const {
    return !is_copied_access(node) &&
           (memory_.writes(graph_.index(node)) || memory_.effects(graph_.index(node)).atomic);
  }

  void mark_needs(Node start, std::vector<bool>& marked) const {
    std::vector<Node> pending{start};
    while (!pending.empty()) {
      const Node node = pending.back();
      pending.pop_back();
      if (marked[node] || !copied_[node]) continue;
      marked[node] = true;
      pending.insert(pending.end(), graph_.needs(node).begin(), graph_.needs(node).end());
    }
  }

  bool is_induction(ir::Id id, BlockId loop) const {
    return loops_.induction(id, context_.block(loop).label) != nullptr;
  }

  // An induction variable, an inner loop's that each iteration starts afresh, or a name for one value.
  bool is_cheap_to_copy(ir::Id variable) const {
    if (is_induction(variable, header_)) return true;
    if (variables_.enters_iterations(variable, header_)) return false;
    const std::span<const ir::Index> stores = variables_.within(variables_.stores(variable), header_);
    return stores.size() == 1 || is_induction(variable, constructs_.innermost_loop(context_.block_of(stores.back())));
  }

  bool is_recurrence(ir::Index index) const {
    const BlockId block = context_.block_of(index);
    return context_[index].is(Op::OpPhi) && constructs_.is_loop(block) && !is_induction(context_[index].result, block);
  }

  bool is_wanted_afterwards(Node node) const {
    const ir::Id id = context_[graph_.index(node)].result;
    if (graph_.is_variable(node))
      return copied_[node] && (variables_.enters_iterations(id, header_) ||
                               variables_.within(variables_.loads(id), header_).size() != variables_.loads(id).size());
    if (context_[graph_.index(node)].type == ir::Id::None) return false;
    return std::ranges::any_of(context_.uses(id), [&](const ir::Use& use) {
      return graph_.node(use.user) == LoopNeeds::kOutside && !ir::is_descriptive(context_, use);
    });
  }

  // Such as a flag that says how the loop was left. It is not worth a loop of its own.
  bool follows_from_control(Node node) const {
    const auto needs_only_control = [&](Node user) {
      return std::ranges::all_of(graph_.needs(user), [&](Node other) { return other == node || in_control_[other]; });
    };
    if (graph_.is_variable(node)) return std::ranges::all_of(graph_.needs(node), needs_only_control);
    return needs_only_control(node) && (is_copied_access(node) || memory_.accesses(graph_.index(node)).empty());
  }

  void find_statements() {
    std::vector<bool> needed = in_control_;
    const auto add_statement = [&](Node node) {
      is_statement_[node] = true;
      mark_needs(node, needed);
    };
    for (Node node = 0; node < graph_.size(); ++node)
      if (!in_control_[node] && has_effect(node)) add_statement(node);
    for (auto node = static_cast<Node>(graph_.size()); node-- > 0;) {
      if (needed[node] || !is_wanted_afterwards(node)) continue;
      if (follows_from_control(node)) {
        riders_.push_back(node);
        mark_needs(node, needed);
      } else {
        add_statement(node);
      }
    }
    for (Node node = 0; node < graph_.size(); ++node) {
      const bool is_costly = is_recurrence(graph_.index(node)) || context_[graph_.index(node)].is(Op::OpFunctionCall);
      if (needed[node] && !in_control_[node] && is_costly) is_statement_[node] = true;
      if (is_statement_[node]) statements_.push_back(node);
    }
  }

  // The order has edges from what runs later to what runs earlier. An instruction that is no statement is in it twice:
  // as its first copy, which comes after all that it needs, and as its last, which is in the last part that needs it.
  Node first_copy(Node node) const { return node; }
  Node last_copy(Node node) const { return is_statement_[node] ? node : node + static_cast<Node>(graph_.size()); }

  void add_value_order() {
    for (Node user = 0; user < graph_.size(); ++user) {
      for (const Node needed : graph_.needs(user)) {
        if (in_control_[needed] || !copied_[needed] || !copied_[user]) continue;
        order_.emplace_back(first_copy(user), first_copy(needed));
        order_.emplace_back(last_copy(needed), last_copy(user));
      }
    }
  }

  bool add_memory_order() {
    std::vector<analysis::LoopAccess> accesses = analysis::find_loop_accesses(context_, header_);
    std::erase_if(accesses, [&](const auto& access) { return is_copied_access(graph_.node(access.instruction)); });
    for (const analysis::LoopDependence& dependence : analysis::find_loop_dependences(context_, accesses)) {
      const Node source = graph_.node(accesses[dependence.source].instruction);
      const Node sink = graph_.node(accesses[dependence.sink].instruction);
      if (in_control_[source] || in_control_[sink]) return false;
      order_.emplace_back(first_copy(sink), last_copy(source));
    }
    // Other invocations can watch the order of atomics, so they stay together.
    Node previous = LoopNeeds::kOutside;
    for (const Node node : statements_) {
      if (!memory_.effects(graph_.index(node)).atomic) continue;
      if (previous != LoopNeeds::kOutside) order_.insert(order_.end(), {{node, previous}, {previous, node}});
      previous = node;
    }
    return true;
  }

  std::vector<std::vector<Node>> group_statements(size_t most_parts) const {
    const std::vector<uint32_t> component = strong_components({2 * graph_.size(), order_}, statements_);
    std::map<uint32_t, std::vector<Node>> in_order;
    for (const Node node : statements_) in_order[component[node]].push_back(node);
    std::vector<std::vector<Node>> groups(std::min(in_order.size(), most_parts));
    size_t number = 0;
    for (auto entry = in_order.begin(); entry != in_order.end() && !groups.empty(); ++entry) {
      std::vector<Node>& group = groups[number++ * groups.size() / in_order.size()];
      group.insert(group.end(), entry->second.begin(), entry->second.end());
    }
    return groups;
  }

  std::vector<ir::Index> instructions_for(const std::vector<Node>& group) const {
    std::vector<bool> kept = in_control_;
    for (const Node statement : group) mark_needs(statement, kept);
    std::vector<ir::Index> indices;
    for (Node node = 0; node < graph_.size(); ++node)
      if (kept[node]) indices.push_back(graph_.index(node));
    std::sort(indices.begin(), indices.end());
    return indices;
  }

  const ir::Context& context_;
  const analysis::Constructs& constructs_;
  const analysis::Memory& memory_;
  const analysis::LocalVariables& variables_;
  const analysis::Loops& loops_;
  BlockId header_;
  LoopNeeds graph_;
  std::vector<bool> copied_;      // False for the variables that count as ordinary memory.
  std::vector<bool> in_control_;  // What every part holds.
  std::vector<bool> is_statement_;
  std::vector<Node> statements_;
  std::vector<Node> riders_;  // What the first part computes on the side.
  Grouped<Node>::Pairs order_;
};

}  // namespace

Result<LoopPartition> partition_loop(const ir::Context& context, BlockId header, size_t most_parts) {
  if (!context.get<analysis::Constructs>().is_loop(header)) return Error{"it is not a structured loop"};
  if (const std::string_view obstacle = obstacle_to_splitting(context, header); !obstacle.empty())
    return Error{std::string(obstacle)};
  return LoopPartitioner(context, header).partition(most_parts);
}

}  // namespace spvshrink::transform
