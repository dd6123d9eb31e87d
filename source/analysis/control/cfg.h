#pragma once

#include "analysis/control/dominator_tree.h"
#include "ir/context.h"

// Every analysis covers the whole module and comes from `context.get<Name>()`.
namespace spvshrink::analysis {

// The branches between blocks. Two branches between one pair of blocks are one edge.
class Cfg {
 public:
  explicit Cfg(const ir::Context& context);

  std::span<const ir::BlockId> successors(ir::BlockId block) const { return successors_[block]; }
  // Unreachable ones too, since a phi must list them.
  std::span<const ir::BlockId> predecessors(ir::BlockId block) const { return predecessors_[block]; }
  const BlockGraph& forward() const { return successors_; }
  const BlockGraph& backward() const { return predecessors_; }
  const std::vector<ir::BlockId>& entries() const { return entries_; }

  // Whether the function has blocks, each ends in a terminator, and branches and merge instructions name only its own
  // blocks, never the entry. Transforms leave other functions alone.
  bool well_formed(ir::FunctionId function) const { return function.valid() && well_formed_[function]; }

 private:
  BlockGraph successors_;
  BlockGraph predecessors_;
  std::vector<ir::BlockId> entries_;
  std::vector<bool> well_formed_;
};

// It contains exactly the reachable blocks.
class Dominators : public DominatorTree {
 public:
  explicit Dominators(const ir::Context& context);

  // Whether the value `id` may be used just before the instruction at `place`.
  bool available(ir::Id id, ir::Index place) const;

 private:
  const ir::Context& context_;
};

// The roots are the blocks without successors; a block that reaches none of them is not in the tree.
class PostDominators : public DominatorTree {
 public:
  explicit PostDominators(const ir::Context& context);
};

}  // namespace spvshrink::analysis
