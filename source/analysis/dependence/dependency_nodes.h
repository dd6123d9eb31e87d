#pragma once

#include <vector>

#include "analysis/memory/aliases.h"
#include "support/grouped.h"

// The parts that the dependency graph is made of.
namespace spvshrink::analysis {

// Each instruction is the node that has its index. Further nodes follow.
using Node = ir::Handle<struct NodeTag>;

enum class NodeKind : uint8_t {
  // A value, a store, a terminator. A call stands for its result, a label or OpFunction for the fact that it runs.
  Instruction,
  // Parts of a call: that it is made, an argument's value or address, and the memory that goes in and comes out.
  CallSite,
  Argument,
  MemoryIn,
  MemoryOut,
  // Parts of an OpFunction: the value that it returns, and the memory that it starts and ends with.
  Result,
  MemoryAtEntry,
  MemoryAtExit,
  // A location's contents: where paths meet at a label, after a store to a part of it, or at any time in a function.
  MemoryJoin,
  MemoryUpdate,
  MemoryPool,
};

struct NodeInfo {
  static constexpr uint32_t kNoArgument = ~uint32_t{0};

  NodeKind kind = NodeKind::Instruction;
  ir::Index instruction;
  Location location = {};
  uint32_t argument = kNoArgument;

  // Otherwise it stands for a location's contents, and `instruction` only says where.
  bool is_of_instruction() const { return kind < NodeKind::MemoryJoin; }
};

enum class EdgeKind : uint8_t {
  Data,
  Memory,
  Control,
  Chain,  // In `a = (b = c)`, from the store to b to the store to a, though both take their value from c.
  // Between a call and its callee.
  Enter,
  EnterControl,
  Leave,
  // Across a call, where the callee has a path from the one to the other. The second needs a control edge.
  Summary,
  ControlSummary,
};

struct Edge {
  Node node;  // The other end.
  EdgeKind kind = EdgeKind::Data;
};

// A graph under construction.
struct GraphParts {
  Node add(const NodeInfo& info) {
    extra_nodes.push_back(info);
    return Node(instructions + extra_nodes.size() - 1);
  }
  // Makes `to` depend on `from`, unless either is invalid.
  void connect(Node from, Node to, EdgeKind kind) {
    if (from.valid() && to.valid()) edges.emplace_back(to, Edge{from, kind});
  }

  size_t instructions = 0;
  std::vector<NodeInfo> extra_nodes = {};
  Grouped<Edge>::Pairs edges = {};
};

}  // namespace spvshrink::analysis
