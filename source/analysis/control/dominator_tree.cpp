#include "analysis/control/dominator_tree.h"

#include <algorithm>
#include <numeric>

namespace spvshrink::analysis {
namespace {

using ir::BlockId;

// Nodes are numbered in preorder; node 0 is a virtual root above the real ones.
struct SpanningTree {
  std::vector<BlockId> block{BlockId()};
  std::vector<uint32_t> parent{0};
  Grouped<uint32_t> predecessors;
  std::vector<BlockId> postorder;
};

SpanningTree walk_depth_first(const BlockGraph& successors, std::span<const BlockId> roots) {
  SpanningTree tree;
  std::vector<uint32_t> number(successors.keys());
  Grouped<uint32_t>::Pairs edges;
  // Successors are taken last to first, so that reverse postorder lists them first to last.
  std::vector<std::pair<uint32_t, std::span<const BlockId>>> stack{{0, roots}};
  while (!stack.empty()) {
    auto& [node, left] = stack.back();
    if (left.empty()) {
      if (node != 0) tree.postorder.push_back(tree.block[node]);
      stack.pop_back();
      continue;
    }
    const uint32_t from = node;
    const BlockId next = left.back();
    left = left.first(left.size() - 1);
    if (number[next] == 0) {
      number[next] = static_cast<uint32_t>(tree.block.size());
      tree.block.push_back(next);
      tree.parent.push_back(from);
      stack.emplace_back(number[next], successors[next]);
    }
    edges.emplace_back(number[next], from);
  }
  tree.predecessors = Grouped<uint32_t>(tree.block.size(), edges);
  return tree;
}

// Lengauer and Tarjan's algorithm with path compression.
std::vector<uint32_t> immediate_dominators(const SpanningTree& tree) {
  const auto count = static_cast<uint32_t>(tree.block.size());
  std::vector<uint32_t> semi(count);
  std::iota(semi.begin(), semi.end(), 0);
  std::vector<uint32_t> best = semi;
  std::vector<uint32_t> ancestor = tree.parent;
  std::vector<uint32_t> dominator(count);
  std::vector<uint32_t> bucket_head(count);
  std::vector<uint32_t> bucket_next(count);
  std::vector<uint32_t> path;

  // The node of least semidominator on the way up from `node`, among those numbered `linked` or higher.
  const auto evaluate = [&](uint32_t node, uint32_t linked) {
    if (node < linked) return node;
    for (uint32_t at = node; ancestor[at] >= linked; at = ancestor[at]) path.push_back(at);
    for (; !path.empty(); path.pop_back()) {
      const uint32_t at = path.back();
      if (semi[best[ancestor[at]]] < semi[best[at]]) best[at] = best[ancestor[at]];
      ancestor[at] = ancestor[ancestor[at]];
    }
    return best[node];
  };

  for (uint32_t node = count - 1; node > 0; --node) {
    for (const uint32_t from : tree.predecessors[node])
      semi[node] = std::min(semi[node], semi[evaluate(from, node + 1)]);
    bucket_next[node] = std::exchange(bucket_head[semi[node]], node);
    const uint32_t parent = tree.parent[node];
    for (uint32_t waiting = std::exchange(bucket_head[parent], 0); waiting != 0; waiting = bucket_next[waiting]) {
      const uint32_t least = evaluate(waiting, node);
      dominator[waiting] = semi[least] < semi[waiting] ? least : parent;
    }
  }
  for (uint32_t node = 1; node < count; ++node)
    if (dominator[node] != semi[node]) dominator[node] = dominator[dominator[node]];
  return dominator;
}

}  // namespace

DominatorTree::DominatorTree(const BlockGraph& successors, std::span<const BlockId> roots)
    : parent_(successors.keys()), entry_(successors.keys()), size_(successors.keys()) {
  const SpanningTree tree = walk_depth_first(successors, roots);
  const std::vector<uint32_t> dominator = immediate_dominators(tree);
  for (size_t node = 1; node < dominator.size(); ++node) parent_[tree.block[node]] = tree.block[dominator[node]];
  for (const BlockId block : tree.postorder) {
    ++size_[block];
    if (parent_[block].valid()) size_[parent_[block]] += size_[block];
  }

  reverse_postorder_.assign(tree.postorder.rbegin(), tree.postorder.rend());
  BlockGraph::Pairs edges;
  std::vector<uint32_t> next_entry(successors.keys());
  uint32_t next_root_entry = 0;
  for (const BlockId block : reverse_postorder_) {
    const BlockId parent = parent_[block];
    if (parent.valid()) edges.emplace_back(parent, block);
    uint32_t& free_entry = parent.valid() ? next_entry[parent] : next_root_entry;
    entry_[block] = free_entry;
    free_entry += size_[block];
    next_entry[block] = entry_[block] + 1;
  }
  children_ = BlockGraph(successors.keys(), edges);
}

}  // namespace spvshrink::analysis
