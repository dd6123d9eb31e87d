#pragma once

#include <functional>
#include <span>
#include <vector>

#include "ir/context.h"

namespace spvshrink::transform {

// The instructions of one block that may change places, and what must come before what. Phis, variables, the merge
// instruction and the terminator stay where they are. Members are numbered in their present order.
class ScheduleGraph {
 public:
  using Member = uint32_t;
  // One number per member. Lower goes first, and among equals the present order holds.
  using Ranks = std::vector<uint64_t>;
  // Is told of each member as it is emitted, and adds those whose rank it has lowered in response.
  using Observer = std::function<void(Member emitted, std::vector<Member>& promoted)>;

  ScheduleGraph(const ir::Context& context, ir::BlockId block);

  ir::BlockId block() const { return block_; }
  // The members, with the line and scope markers among them.
  ir::Range<ir::Index> range() const { return range_; }
  size_t size() const { return members_.size(); }
  ir::Index instruction(Member member) const { return members_[member]; }
  // `size()` if the id's definition is no member.
  Member member_defining(ir::Id id) const;

  // Its operands in their order, then what memory and side effects put before it.
  std::span<const Member> predecessors(Member member) const { return predecessors_[member]; }
  std::span<const Member> successors(Member member) const { return successors_[member]; }

  // Ranks members by a depth-first search from the roots, which are those that no other member waits for: last side
  // effects, and results that only the terminator or other blocks use. Each member comes right after all that it needs.
  // Roots are visited by `root_order` and predecessors by `visit_order`.
  Ranks discover(const Ranks& root_order, const Ranks& visit_order) const;

  // Emits the ready member of the lowest rank until none is left. A cycle is an error that names its members.
  Result<std::vector<Member>> emit(const Ranks& ranks, const Observer& observer = {}) const;

 private:
  void add_ordering_edges(Grouped<Member>::Pairs& edges) const;
  Error describe_cycle(const std::vector<uint32_t>& waiting_for) const;

  const ir::Context& context_;
  ir::BlockId block_;
  ir::Range<ir::Index> range_;
  std::vector<ir::Index> members_;
  Grouped<Member> predecessors_;
  Grouped<Member> successors_;
};

}  // namespace spvshrink::transform
