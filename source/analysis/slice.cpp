#include <algorithm>

#include "analysis/dependency_graph.h"
#include "analysis/memory.h"

namespace spvshrink::analysis {
namespace {

bool is_followed(EdgeKind kind, Follow follow) {
  if (kind == EdgeKind::Chain) return follow == Follow::Everything;
  const bool control = kind == EdgeKind::Control || kind == EdgeKind::EnterControl || kind == EdgeKind::ControlSummary;
  return !control || follow != Follow::Values;
}

// Adds the types and constants that the marked instructions name. A declaration follows what it is made of.
void mark_declarations(const ir::Context& context, std::vector<bool>& marked) {
  for (size_t index = context.size(); index-- > 0;) {
    if (!marked[index]) continue;
    context[ir::Index(index)].for_each_id([&](ir::Id id) {
      if (context.globals().contains(context.index_of(id))) marked[context.index_of(id)] = true;
    });
  }
}

}  // namespace

// The two passes of Horwitz, Reps and Binkley: first out to callers, crossing calls by their summaries, then down into
// callees without coming back up.
Slice::Slice(const DependencyGraph& graph, std::span<const Node> roots, Direction direction, Follow follow)
    : came_from_(graph.size()) {
  const auto reach = [&](Node node, Node from) {
    if (node >= came_from_.size() || contains(node)) return;
    came_from_[node] = from;
    nodes_.push_back(node);
  };
  for (const Node root : roots) reach(root, root);
  const bool backward = direction == Direction::Backward;
  for (const bool descending : {false, true}) {
    for (size_t done = 0; done < nodes_.size(); ++done) {
      const Node node = nodes_[done];
      for (const Edge& edge : backward ? graph.dependencies(node) : graph.dependents(node)) {
        const bool enters = edge.kind == EdgeKind::Enter || edge.kind == EdgeKind::EnterControl;
        const bool crosses = enters || edge.kind == EdgeKind::Leave;
        const bool descends = enters != backward;
        if (is_followed(edge.kind, follow) && (!crosses || descends == descending)) reach(edge.node, node);
      }
    }
  }
}

std::vector<Node> nodes_of(const ir::Context& context, ir::Index subject) {
  const DependencyGraph& graph = context.get<DependencyGraph>();
  const Memory& memory = context.get<Memory>();
  const ir::Id id = context[subject].result;
  const bool is_object = id != ir::Id::None && memory.root(id) == id;
  const auto is_own = [&](ir::Id pointer) {
    const ir::Id root = memory.root(pointer);
    return root == id || (root == ir::Id::None && memory.location(pointer) == memory.location(id));
  };
  std::vector<Node> found;
  for (const Node node : graph.nodes()) {
    const NodeInfo info = graph.info(node);
    const ir::Instruction& instruction = context[info.instruction];
    bool writes = false;
    if (is_object && info.kind == NodeKind::MemoryOut && info.argument != NodeInfo::kNoArgument) {
      writes = is_own(instruction.id(info.argument + 1));
    } else if (is_object && info.kind == NodeKind::Instruction && !instruction.is(ir::Op::OpFunctionCall)) {
      const std::span<const Access> accesses = memory.accesses(info.instruction);
      writes = std::any_of(accesses.begin(), accesses.end(),
                           [&](const Access& access) { return access.writes && is_own(access.pointer); });
    }
    // A pointer parameter also stands for what it points to on entry.
    const bool holds = is_object && info.kind == NodeKind::MemoryAtEntry && info.location == memory.location(id) &&
                       context.function_of(info.instruction) == context.function_of(subject);
    const bool is_part = info.instruction == subject && info.kind < NodeKind::MemoryJoin;
    if (is_part || writes || holds) found.push_back(node);
  }
  return found;
}

std::vector<bool> needed_instructions(const ir::Context& context, std::span<const ir::Index> roots) {
  const DependencyGraph& graph = context.get<DependencyGraph>();
  std::vector<bool> needed(context.size());
  std::vector<Node> start;
  for (const ir::Index root : roots) {
    if (root >= context.size()) continue;
    needed[root] = true;
    start.emplace_back(root);
  }
  for (const Node node : ir::Range<Node>{Node(context.size()), Node(graph.size())}) {
    const NodeInfo info = graph.info(node);
    if (needed[info.instruction] && info.argument != NodeInfo::kNoArgument && info.kind != NodeKind::MemoryOut)
      start.push_back(node);
  }
  const Slice slice(graph, start, Direction::Backward, Follow::Needs);
  for (const Node node : slice.nodes()) {
    const NodeInfo info = graph.info(node);
    if (info.kind >= NodeKind::MemoryJoin) continue;
    needed[info.instruction] = true;
    const ir::BlockId block = context.block_of(info.instruction);
    if (block.valid() && context.block(block).terminator == info.instruction && context.block(block).merge.valid())
      needed[context.block(block).merge] = true;
  }
  mark_declarations(context, needed);
  return needed;
}

}  // namespace spvshrink::analysis
