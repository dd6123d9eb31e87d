#pragma once

#include "ir/context.h"

namespace spvshrink::reduce {

// Hashes that are equal for instructions of one module that a compiler is likely to treat alike.
class Kinds {
 public:
  explicit Kinds(const ir::Context& context);

  // The operation, its type, and the global variables that it works on.
  uint64_t coarse(ir::Index index) const { return kind(index, false); }
  // Those, and its constant operands.
  uint64_t fine(ir::Index index) const { return kind(index, true); }

 private:
  uint64_t kind(ir::Index index, bool with_constants) const;

  const ir::Context& context_;
  std::vector<ir::Id> stand_in_;  // For each global variable, itself or one that it counts as.
};

}  // namespace spvshrink::reduce
