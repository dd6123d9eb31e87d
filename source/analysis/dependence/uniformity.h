#pragma once

#include <vector>

#include "analysis/dependence/dependency_nodes.h"
#include "ir/context.h"

namespace spvshrink::analysis {

enum class InvocationGroup : uint8_t { Subgroup, Workgroup };

// Which values and branches can differ among the invocations of a group that run an instruction together. What is not
// proven uniform is divergent. A load from shared memory is as uniform as its address, which assumes no data race.
// Inside a function, whatever one call makes divergent is divergent; its result is judged call by call.
class Uniformity {
 public:
  explicit Uniformity(const ir::Context& context, InvocationGroup group = InvocationGroup::Subgroup);

  // For a value, whether it differs; for a branch, whether invocations may part; for a store, whether its address or
  // value differs. A value that is uniform in a loop with a divergent exit makes its users after the loop divergent.
  bool is_divergent(ir::Index index) const { return index < divergent_.size() && divergent_[index]; }
  // Whether invocations that parted may arrive at the block along different edges, or from different iterations.
  bool is_divergent_join(ir::BlockId block) const { return joins_[block]; }
  // Whether invocations may leave the loop in different iterations.
  bool has_divergent_exit(ir::BlockId loop) const { return divergent_exits_[loop]; }
  // Whether only some of the group may run the block, counting the calls that lead to it.
  bool runs_divergently(ir::BlockId block) const { return partial_[block]; }
  // For an instruction in such a block: a path to it from a source of divergence, through a branch and any calls.
  std::vector<Node> path_to(const ir::Context& context, ir::Index place) const;

 private:
  class Solver;

  std::vector<bool> divergent_;
  std::vector<bool> joins_;
  std::vector<bool> divergent_exits_;
  std::vector<bool> partial_;
  std::vector<ir::Index> partial_causes_;  // Per block, the branch or call.
  std::vector<Node> causes_;               // Per divergent node, the one that made it so, unless it is a source.
};

// What barriers need. The results of subgroup operations are divergent here.
class WorkgroupUniformity : public Uniformity {
 public:
  explicit WorkgroupUniformity(const ir::Context& context) : Uniformity(context, InvocationGroup::Workgroup) {}
};

}  // namespace spvshrink::analysis
