#include "reduce/search/sweep_stage.h"

#include <algorithm>

namespace spvshrink::reduce {

// Replacements come first, since a success voids the tests before it, and slices last, since others stand for them.
// Then all have a second turn for edits that save only words, which might have stood in the way of better ones.
SweepStage::SweepStage(const Workshop& workshop) {
  for (size_t finder = 0; finder < workshop.finder_count(); ++finder)
    if (workshop.shrinks(finder)) turns_.push_back({finder});
  const auto rank = [&](const Turn& turn) {
    return workshop.finder(turn.finder).role == Role::Slice ? 2 : workshop.only_takes(turn.finder) ? 1 : 0;
  };
  std::ranges::stable_sort(turns_, {}, rank);
  // Among the removals, the table has the widest first.
  const auto has_rank = [&](int wanted) { return [&rank, wanted](const Turn& turn) { return rank(turn) >= wanted; }; };
  std::reverse(std::ranges::find_if(turns_, has_rank(1)), std::ranges::find_if(turns_, has_rank(2)));
  for (size_t turn = 0, count = turns_.size(); turn < count; ++turn) turns_.push_back({turns_[turn].finder, false});
}

std::optional<Proposal> SweepStage::try_single(const Workshop& workshop, const Position& position, Turn& turn,
                                               const Opportunity& opportunity, Sweep sweep) {
  const size_t finder = turn.finder;
  const Snapshot& module = *position.module();
  std::shared_ptr<const Snapshot> candidate = workshop.build(module, {&opportunity}, sweep, nullptr);
  if (!workshop.is_progress(module, finder, *candidate) || is_cosmetic(module, *candidate)) return std::nullopt;
  if (turn.saves_instructions != (candidate->size().instructions < module.size().instructions)) return std::nullopt;
  const bool only_takes = workshop.only_takes(finder);
  const bool is_removal = only_takes && turn.saves_instructions;
  std::vector<Novelty> novelties;
  if (!only_takes) novelties.push_back(workshop.novelty(module, finder, opportunity.key));
  Proposal proposal = position.propose(finder, std::move(candidate), std::move(novelties));
  if (position.has_seen_less_fail(*proposal.stake,
                                  is_removal ? Position::Witness::Removal : Position::Witness::AnyEdit)) {
    if (turn.doubts_left == 0 || sweep == Sweep::OnlyNew) return std::nullopt;
    --turn.doubts_left;
  }
  proposal.chance = std::min(proposal.chance, kHopeless);
  return proposal;
}

// Without the clean-up an edit loses less, so that form is first: the bug may be in something that it only leaves
// unused.
std::optional<Proposal> SweepStage::take_turn(const Workshop& workshop, const Position& position, Turn& turn) {
  const Snapshot& module = *position.module();
  const Opportunities& all = workshop.offers(module, turn.finder).all();
  const size_t steps = 2 * all.size();
  if (turn.module != module.hash())
    turn = {.finder = turn.finder,
            .saves_instructions = turn.saves_instructions,
            .module = module.hash(),
            .next = turn.next / 2 * 2,
            .steps_left = steps,
            .doubts_left = workshop.finder(turn.finder).doubts};
  while (turn.steps_left > 0 && !workshop.stopped()) {
    --turn.steps_left;
    const size_t step = turn.next % steps;
    turn.next = step + 1;
    const Sweep sweep = step % 2 == 0 ? Sweep::OnlyNew : Sweep::Full;
    if (sweep == Sweep::OnlyNew && workshop.finder(turn.finder).role == Role::Slice) continue;
    // A user goes before what it uses: that loses less, so its failure answers both.
    const size_t place = workshop.only_takes(turn.finder) ? all.size() - 1 - step / 2 : step / 2;
    if (std::optional<Proposal> proposal = try_single(workshop, position, turn, all[place], sweep)) return proposal;
  }
  return std::nullopt;
}

std::optional<Proposal> SweepStage::propose(const Workshop& workshop, Position& position) {
  for (size_t visited = 0; visited < turns_.size(); ++visited, current_ = (current_ + 1) % turns_.size())
    if (std::optional<Proposal> proposal = take_turn(workshop, position, turns_[current_])) return proposal;
  return std::nullopt;
}

void SweepStage::learn(const Workshop&, Position& position, const Proposal& proposal, Verdict verdict) {
  position.learn(proposal, verdict);
}

}  // namespace spvshrink::reduce
