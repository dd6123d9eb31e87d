#pragma once

#include "analysis/control/constructs.h"

namespace spvshrink::analysis {

// Sees through the variables that unoptimized code has in place of SSA values: those of a structured function that are
// only ever loaded and stored whole. Variables are given by their ids.
class LocalVariables {
 public:
  // Where a variable's value comes from. With neither member set, it depends on the path taken.
  struct Source {
    ir::Id value = ir::Id::None;  // What was stored.
    ir::BlockId loop;             // It is what the variable held when this loop's current iteration began.
  };

  explicit LocalVariables(const ir::Context& context);

  bool is_tracked(ir::Id variable) const;
  // Both in structured order.
  std::span<const ir::Index> loads(ir::Id variable) const { return loads_[context_.index_of(variable)]; }
  std::span<const ir::Index> stores(ir::Id variable) const { return stores_[context_.index_of(variable)]; }
  // Those among loads or stores that are in the construct.
  std::span<const ir::Index> within(std::span<const ir::Index> accesses, ir::BlockId header) const;

  // For a tracked variable, just before `place`, which must be in the structure.
  Source source(ir::Id variable, ir::Index place) const;
  // Whether a load in the loop may see a value that its own iteration did not store.
  bool enters_iterations(ir::Id variable, ir::BlockId loop) const;

 private:
  std::pair<uint32_t, uint32_t> rank(ir::Index index) const;

  const ir::Context& context_;
  const Constructs& constructs_;
  const Dominators& dominators_;
  std::vector<bool> tracked_;
  Grouped<ir::Index> loads_;
  Grouped<ir::Index> stores_;
};

}  // namespace spvshrink::analysis
