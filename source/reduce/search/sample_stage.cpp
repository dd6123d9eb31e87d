#include "reduce/search/sample_stage.h"

#include <algorithm>
#include <array>
#include <utility>

namespace spvshrink::reduce {

namespace {

// All but the few units of different kinds that the hints point at most. Empty if there are no hints.
Batch unhinted_units(const Workshop& workshop, const Snapshot& module, const Opportunities& units) {
  constexpr size_t kMostHinted = 4;
  constexpr float kLeastShareOfBest = 0.4F;
  // By tier: a repeat is worth nothing, and one that differs from another only by its constants little.
  constexpr std::array<float, 3> kWorth{0, 0.7F, 1};
  const ir::Context& context = module.context();
  const std::vector<float> scores = workshop.hints().scores(context);
  if (std::ranges::none_of(scores, [](float score) { return score > 0; })) return {};
  std::vector<float> by_serial(context.module().next_serial);
  for (const ir::Index index : context.instructions()) by_serial[context[index].serial] = scores[index];
  const auto merit = [&](const Opportunity* unit) {
    return by_serial[subject_of(unit->key)] * kWorth[std::min<size_t>(unit->tier, kWorth.size() - 1)];
  };
  Batch all;
  for (const Opportunity& unit : units) all.push_back(&unit);
  std::ranges::stable_sort(all, std::greater(), merit);
  size_t kept = 0;
  while (kept < std::min(all.size(), kMostHinted) && merit(all[kept]) > kLeastShareOfBest * merit(all[0])) ++kept;
  all.erase(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(kept));
  return all;
}

}  // namespace

std::optional<Proposal> SampleStage::propose(const Workshop& workshop, Position& position) {
  // A sample that keeps more than this share of the units is no better than a bisection.
  constexpr double kMostKept = 0.7;
  constexpr double kChance = 0.4;
  const Snapshot& module = *position.module();
  size_t slicer = 0;
  while (slicer < workshop.finder_count() &&
         !(workshop.finder(slicer).role == Role::Slice && workshop.finder(slicer).only_removes))
    ++slicer;
  if (slicer < workshop.finder_count() && !has_tried_hints_) {
    const Batch unhinted = unhinted_units(workshop, module, workshop.offers(module, slicer).all());
    std::shared_ptr<const Snapshot> sample =
        unhinted.empty() ? nullptr : workshop.build(module, unhinted, Sweep::Full, nullptr);
    if (sample && workshop.is_progress(module, slicer, *sample))
      return Proposal{slicer, std::move(sample), nullptr, kChance};
  }
  has_tried_hints_ = true;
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
  if (has_tried_hints_) --lowest_tier_kept_;
  has_tried_hints_ = true;
  if (verdict != Verdict::Passed) return;
  lowest_tier_kept_ = 0;
  position.forget();
  position.move_to(proposal.candidate);
}

}  // namespace spvshrink::reduce
