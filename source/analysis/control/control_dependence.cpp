#include "analysis/control/control_dependence.h"

namespace spvshrink::analysis {
namespace {

// The blocks without successors, and the last block of each endless loop.
std::vector<ir::BlockId> ends_of_paths(const ir::Context& context) {
  const Cfg& cfg = context.get<Cfg>();
  std::vector<ir::BlockId> ends;
  std::vector<ir::BlockId> pending;
  std::vector<bool> reaches_end(context.blocks().size());
  const auto add_end = [&](ir::BlockId end) {
    ends.push_back(end);
    reaches_end[end] = true;
    for (pending = {end}; !pending.empty();) {
      const ir::BlockId block = pending.back();
      pending.pop_back();
      for (const ir::BlockId predecessor : cfg.predecessors(block)) {
        if (!reaches_end[predecessor]) pending.push_back(predecessor);
        reaches_end[predecessor] = true;
      }
    }
  };
  for (const ir::BlockId block : context.blocks())
    if (cfg.successors(block).empty()) add_end(block);
  const std::vector<ir::BlockId>& order = context.get<Dominators>().reverse_postorder();
  for (auto block = order.rbegin(); block != order.rend(); ++block)
    if (!reaches_end[*block]) add_end(*block);
  return ends;
}

}  // namespace

ControlDependence::ControlDependence(const ir::Context& context)
    : controllers_(dominance_frontiers(DominatorTree(context.get<Cfg>().backward(), ends_of_paths(context)),
                                       context.get<Cfg>().forward())) {}

BlockGraph dominance_frontiers(const DominatorTree& tree, const BlockGraph& predecessors) {
  BlockGraph::Pairs pairs;
  std::vector<ir::BlockId> last_added(predecessors.keys());
  for (const ir::BlockId join : tree.reverse_postorder()) {
    if (predecessors[join].size() < 2) continue;
    for (ir::BlockId runner : predecessors[join]) {
      for (; tree.contains(runner) && runner != tree.parent(join) && last_added[runner] != join;
           runner = tree.parent(runner)) {
        last_added[runner] = join;
        pairs.emplace_back(runner, join);
      }
    }
  }
  return {predecessors.keys(), pairs};
}

}  // namespace spvshrink::analysis
