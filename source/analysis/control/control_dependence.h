#pragma once

#include "analysis/control/cfg.h"

namespace spvshrink::analysis {

// Which branches decide whether a block runs, or how often. Loops are taken to end.
class ControlDependence {
 public:
  explicit ControlDependence(const ir::Context& context);

  // The blocks whose terminators decide directly. A block in a loop can be among its own.
  std::span<const ir::BlockId> controllers(ir::BlockId block) const { return controllers_[block]; }

 private:
  BlockGraph controllers_;
};

// For each block, the first blocks that it leads to without strictly dominating them. `predecessors` is the reverse of
// the graph that the tree was built on.
BlockGraph dominance_frontiers(const DominatorTree& tree, const BlockGraph& predecessors);

}  // namespace spvshrink::analysis
