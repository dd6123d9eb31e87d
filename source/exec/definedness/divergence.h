#pragma once

#include <unordered_map>

#include "ir/context.h"

namespace spvshrink::definedness {

// The instructions that need invocations to agree, where the analysis of uniformity cannot show that they do.
class Divergence {
 public:
  explicit Divergence(const ir::Context& context);

  // Whether a derivative there may find its neighbours elsewhere or gone, given that it does not always run.
  bool may_lack_neighbours(ir::Index derivative) const;
  // The pointer or image through which the instruction uses a descriptor that may differ between invocations, unless
  // that is marked NonUniform.
  ir::Id unmarked_descriptor(ir::Index index) const;

 private:
  void follow_descriptor(ir::Id chosen);

  const ir::Context& context_;
  bool callee_may_terminate_ = false;
  std::unordered_map<uint32_t, ir::Id> unmarked_;  // By the index of the user.
};

}  // namespace spvshrink::definedness
