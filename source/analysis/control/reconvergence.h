#pragma once

#include "analysis/control/constructs.h"

namespace spvshrink::analysis {

// Where invocations meet again after parting at a branch.
class Reconvergence {
 public:
  struct Meetings {
    std::vector<ir::BlockId> joins;  // Blocks that separate paths from the branch lead to, within one iteration.
    ir::BlockId left_loop;           // The loop that some may leave while others go on, if any.
  };

  explicit Reconvergence(const ir::Context& context);

  // Whether all of the function's cycles are structured loops. If not, `after` says too little.
  bool understands(ir::FunctionId function) const { return understood_[function]; }
  Meetings after(ir::BlockId branch) const;

 private:
  const Cfg& cfg_;
  const Dominators& dominators_;
  const Constructs& constructs_;
  BlockGraph frontiers_;
  std::vector<uint32_t> rank_;  // In reverse postorder.
  std::vector<bool> understood_;
};

}  // namespace spvshrink::analysis
