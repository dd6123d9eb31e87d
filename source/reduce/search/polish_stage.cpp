#include "reduce/search/polish_stage.h"

namespace spvshrink::reduce {
namespace {

// Applies the polishing finders from `first` up to `limit`, one after another.
std::optional<Proposal> polished(const Workshop& workshop, std::shared_ptr<const Snapshot> module, size_t first,
                                 size_t limit) {
  std::optional<Proposal> proposal;
  for (size_t finder = first; finder < limit; ++finder) {
    if (workshop.finder(finder).role != Role::Polish) continue;
    std::shared_ptr<const Snapshot> candidate =
        workshop.build(*module, workshop.all_offers(*module, finder), Sweep::Full, nullptr);
    if (!workshop.is_progress(*module, finder, *candidate)) continue;
    module = std::move(candidate);
    proposal = Proposal{finder, module, nullptr, workshop.finder(finder).promise};
  }
  return proposal;
}

}  // namespace

std::optional<Proposal> PolishStage::propose(const Workshop& workshop, Position& position) {
  if (!tried_together_) return polished(workshop, position.module(), 0, workshop.finder_count());
  while (next_finder_ < workshop.finder_count()) {
    const size_t finder = next_finder_++;
    if (std::optional<Proposal> alone = polished(workshop, position.module(), finder, finder + 1)) return alone;
  }
  return std::nullopt;
}

void PolishStage::learn(const Workshop& workshop, Position& position, const Proposal& proposal, Verdict verdict) {
  if (verdict == Verdict::Passed) position.move_to(proposal.candidate);
  if (verdict == Verdict::Passed && !tried_together_) next_finder_ = workshop.finder_count();
  tried_together_ = true;
}

}  // namespace spvshrink::reduce
