#pragma once

#include <span>
#include <vector>

#include "ir/handles.h"
#include "support/grouped.h"

namespace spvshrink::analysis {

using BlockGraph = Grouped<ir::BlockId>;

// The dominator forest of a graph of blocks with any number of roots. Blocks that no root reaches are not in it.
class DominatorTree {
 public:
  DominatorTree(const BlockGraph& successors, std::span<const ir::BlockId> roots);

  bool contains(ir::BlockId block) const { return block < size_.size() && size_[block] != 0; }
  // The immediate dominator. Invalid for a root, and for a block that separate roots reach.
  ir::BlockId parent(ir::BlockId block) const { return parent_[block]; }
  // In reverse postorder.
  std::span<const ir::BlockId> children(ir::BlockId block) const { return children_[block]; }
  // A block dominates itself. False if either block is not in the tree.
  bool dominates(ir::BlockId a, ir::BlockId b) const {
    return contains(a) && contains(b) && entry_[b] - entry_[a] < size_[a];
  }
  // The graph's blocks in reverse postorder: each after its predecessors, back edges aside.
  const std::vector<ir::BlockId>& reverse_postorder() const { return reverse_postorder_; }

 private:
  std::vector<ir::BlockId> parent_;
  std::vector<ir::BlockId> reverse_postorder_;
  BlockGraph children_;
  std::vector<uint32_t> entry_;
  std::vector<uint32_t> size_;
};

}  // namespace spvshrink::analysis
