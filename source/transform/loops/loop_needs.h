#pragma once

#include <unordered_map>

#include "analysis/memory/local_variables.h"

namespace spvshrink::transform {

// What a copy of a loop must also hold if it holds a given instruction: its operands, and the branches that decide
// whether it runs. The nodes are the loop's instructions in structured order, where an OpLabel stands for reaching its
// block, then the phis of the merge block, then the local variables that the loop stores to.
class LoopNeeds {
 public:
  using Node = uint32_t;
  static constexpr Node kOutside = ~Node{0};

  LoopNeeds(const ir::Context& context, ir::BlockId header);

  size_t size() const { return indices_.size(); }
  ir::Index index(Node node) const { return indices_[node]; }
  Node node(ir::Index index) const;
  // A variable's node needs all its stores.
  bool is_variable(Node node) const { return node >= first_variable_; }
  // The node of the variable that the node loads or stores, if it has one.
  Node variable_of(Node at) const;
  // Among a load's needs is its variable's node, which matters only if the variable is copied along with the loop.
  std::span<const Node> needs(Node node) const { return needs_[node]; }

 private:
  void add_node(ir::Index index);
  void add_data_needs(Node at);
  void add_control_needs(ir::BlockId block, std::unordered_map<uint32_t, ir::BlockId>& last_continue);
  void need(ir::Index user, ir::Index needed);

  const ir::Context& context_;
  const analysis::Constructs& constructs_;
  ir::BlockId header_;
  std::vector<ir::Index> indices_;
  std::unordered_map<uint32_t, Node> nodes_;
  Node first_variable_ = 0;
  Grouped<Node>::Pairs pairs_;
  Grouped<Node> needs_;
};

}  // namespace spvshrink::transform
