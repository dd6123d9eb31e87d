#pragma once

#include <span>
#include <vector>

#include "analysis/dependence/dependency_nodes.h"

namespace spvshrink::analysis {

// What depends on what, across functions: through values, memory, calls and control. Memory flows in the order of one
// invocation. Types and debug information have no edges.
class DependencyGraph {
 public:
  explicit DependencyGraph(const ir::Context& context);

  size_t size() const { return instructions_ + extra_nodes_.size(); }
  ir::Range<Node> nodes() const { return {Node(0), Node(size())}; }
  NodeInfo info(Node node) const {
    return node < instructions_ ? NodeInfo{NodeKind::Instruction, ir::Index(node)} : extra_nodes_[node - instructions_];
  }
  std::span<const Edge> dependencies(Node node) const { return dependencies_[node]; }
  std::span<const Edge> dependents(Node node) const;

 private:
  size_t instructions_;
  std::vector<NodeInfo> extra_nodes_;
  Grouped<Edge> dependencies_;
  mutable Grouped<Edge> dependents_;  // Built on first use.
};

enum class Direction : uint8_t { Backward, Forward };

enum class Follow : uint8_t {
  Values,      // Data and memory.
  Needs,       // Those and control.
  Everything,  // Those and chained assignments.
};

// The nodes that the roots depend on, or that depend on the roots. A path that enters a function at one call leaves it
// only at that call.
class Slice {
 public:
  Slice(const DependencyGraph& graph, std::span<const Node> roots, Direction direction,
        Follow follow = Follow::Everything);

  bool contains(Node node) const { return node < came_from_.size() && came_from_[node].valid(); }
  // In the order in which they were reached.
  const std::vector<Node>& nodes() const { return nodes_; }
  // The step before this node on a short path from a root. For a root, that is itself.
  Node came_from(Node node) const { return came_from_[node]; }

 private:
  std::vector<Node> nodes_;
  std::vector<Node> came_from_;
};

// The nodes that a user means by an instruction: itself, the parts of a call or function, and what writes a variable.
std::vector<Node> nodes_of(const ir::Context& context, std::span<const ir::Index> subjects);

// Per instruction, whether it is in the backward slice of the roots, with the types and constants that this uses.
// A selection or loop shows as its header's terminator and merge instruction; other branches mostly do not show.
// A call that is a root needs all its arguments. Any other call may be needed while some of its arguments are not.
std::vector<bool> needed_instructions(const ir::Context& context, std::span<const ir::Index> roots);

}  // namespace spvshrink::analysis
