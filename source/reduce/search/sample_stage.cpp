#include "reduce/search/sample_stage.h"

namespace spvshrink::reduce {

std::optional<Proposal> SampleStage::propose(const Workshop& workshop, Position& position) {
  // A sample that keeps more than this share of the units is no better than a bisection.
  constexpr double kMostKept = 0.7;
  constexpr double kChance = 0.4;
  const Snapshot& module = *position.module();
  size_t slicer = 0;
  while (slicer < workshop.finder_count() &&
         !(workshop.finder(slicer).role == Role::Slice && workshop.finder(slicer).only_removes))
    ++slicer;
  for (; slicer < workshop.finder_count() && lowest_tier_kept_ > 0; --lowest_tier_kept_) {
    const Opportunities& units = workshop.offers(module, slicer).all();
    Batch repeats;
    for (const Opportunity& unit : units)
      if (unit.tier < lowest_tier_kept_) repeats.push_back(&unit);
    if (static_cast<double>(units.size() - repeats.size()) >= kMostKept * static_cast<double>(units.size())) continue;
    std::shared_ptr<const Snapshot> sample = workshop.build(module, repeats, Sweep::Full, nullptr);
    if (workshop.is_progress(module, slicer, *sample)) return Proposal{slicer, std::move(sample), nullptr, kChance};
  }
  return std::nullopt;
}

// A sample loses a little of everything, so its failure says nothing about where to look.
void SampleStage::learn(const Workshop&, Position& position, const Proposal& proposal, Verdict verdict) {
  --lowest_tier_kept_;
  if (verdict != Verdict::Passed) return;
  lowest_tier_kept_ = 0;
  position.forget();
  position.move_to(proposal.candidate);
}

}  // namespace spvshrink::reduce
