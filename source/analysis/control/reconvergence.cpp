#include "analysis/control/reconvergence.h"

#include <map>

#include "analysis/control/control_dependence.h"

namespace spvshrink::analysis {

Reconvergence::Reconvergence(const ir::Context& context)
    : cfg_(context.get<Cfg>()),
      dominators_(context.get<Dominators>()),
      constructs_(context.get<Constructs>()),
      frontiers_(dominance_frontiers(dominators_, cfg_.backward())),
      rank_(context.blocks().size()),
      understood_(context.functions().size(), true) {
  const std::vector<ir::BlockId>& order = dominators_.reverse_postorder();
  for (uint32_t rank = 0; rank < order.size(); ++rank) rank_[order[rank]] = rank;
  for (const ir::BlockId block : order)
    for (const ir::BlockId target : cfg_.successors(block))
      if (rank_[target] <= rank_[block] && !(constructs_.in_structure(target) && constructs_.is_loop(target)))
        understood_[context.block(block).function] = false;
}

// Each successor sends its own mark along the paths, and a block that gets two is a join. All that a block dominates
// has that block's mark, so marks jump from frontier to frontier.
Reconvergence::Meetings Reconvergence::after(ir::BlockId branch) const {
  Meetings meetings;
  if (!dominators_.contains(branch) || cfg_.successors(branch).size() < 2) return meetings;
  ir::BlockId loop;
  if (constructs_.in_structure(branch)) loop = constructs_.innermost_loop(branch);

  struct Mark {
    ir::BlockId origin;
    bool joined = false;
  };
  std::map<uint32_t, Mark> marks;  // By rank.
  // A frontier does not show an exit that the block dominates.
  const auto note_exit_under = [&](ir::BlockId block) {
    if (loop.valid() && dominators_.dominates(block, constructs_.merge_block(loop))) meetings.left_loop = loop;
  };
  const auto send = [&](ir::BlockId origin, ir::BlockId to) {
    if (loop.valid() && !constructs_.contains(loop, to)) {
      meetings.left_loop = loop;
      return;
    }
    const bool meets_nobody = cfg_.predecessors(to).size() == 1 && frontiers_[to].empty();
    if (meets_nobody) return note_exit_under(to);
    Mark& mark = marks.try_emplace(rank_[to], Mark{origin}).first->second;
    if (mark.origin == origin || mark.joined) return;
    mark.joined = true;
    meetings.joins.push_back(to);
  };
  for (const ir::BlockId successor : cfg_.successors(branch))
    if (rank_[successor] > rank_[branch]) send(successor, successor);
  while (marks.size() > 1) {
    const auto [rank, mark] = *marks.begin();
    marks.erase(marks.begin());
    const ir::BlockId block = dominators_.reverse_postorder()[rank];
    note_exit_under(block);
    for (const ir::BlockId next : frontiers_[block])
      if (rank_[next] > rank) send(mark.joined ? block : mark.origin, next);
    // Those who went round again are still apart from the one group that is left.
    if (loop.valid() && block == constructs_.latch(loop) && !marks.empty()) meetings.left_loop = loop;
  }
  return meetings;
}

}  // namespace spvshrink::analysis
