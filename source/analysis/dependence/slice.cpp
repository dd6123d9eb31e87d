#include <algorithm>

#include "analysis/dependence/dependency_graph.h"
#include "analysis/memory/memory.h"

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
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way.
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

std::vector<Node> nodes_of(const ir::Context& context, std::span<const ir::Index> subjects) {
  const DependencyGraph& graph = context.get<DependencyGraph>();
  const Memory& memory = context.get<Memory>();
  std::vector<bool> is_subject(context.size());
  std::vector<bool> holds_subject(memory.location_limit());
  for (const ir::Index subject : subjects) {
    if (subject >= context.size()) continue;
    is_subject[subject] = true;
    const ir::Id id = context[subject].result;
    if (id != ir::Id::None && memory.root(id) == id) holds_subject[memory.location(id)] = true;
  }
  const auto writes_subject = [&](ir::Index index) {
    const std::span<const Access> accesses = memory.accesses(index);
    return !context[index].is(ir::Op::OpFunctionCall) &&
           std::any_of(accesses.begin(), accesses.end(),
                       [&](const Access& access) { return access.writes && holds_subject[access.location]; });
  };
  std::vector<Node> found;
  for (const Node node : graph.nodes()) {
    const NodeInfo info = graph.info(node);
    if (!info.is_of_instruction()) continue;
    // A local object also gets its contents from calls, and a pointer parameter from its callers.
    const bool passes_contents = (info.kind == NodeKind::MemoryOut || info.kind == NodeKind::MemoryAtEntry) &&
                                 holds_subject[info.location] && !memory.is_global(info.location);
    if (is_subject[info.instruction] || passes_contents ||
        (info.kind == NodeKind::Instruction && writes_subject(info.instruction)))
      found.push_back(node);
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
    if (!info.is_of_instruction()) continue;
    needed[info.instruction] = true;
    const ir::BlockId block = context.block_of(info.instruction);
    if (block.valid() && context.block(block).terminator == info.instruction && context.block(block).merge.valid())
      needed[context.block(block).merge] = true;
  }
  mark_declarations(context, needed);
  return needed;
}

}  // namespace spvshrink::analysis
