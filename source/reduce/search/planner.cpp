#include "reduce/search/planner.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace spvshrink::reduce {
namespace {

// In instructions, for an edit that removes none.
constexpr double kLeastGain = 0.25;
// Where a verdict says the most.
constexpr double kAimedChance = 0.5;
constexpr double kDoublingsPerRank = 2;
constexpr uint32_t kMostStrikes = 4;

bool names_the_operand(Aspect aspect) {
  return aspect == Aspect::Constant || aspect == Aspect::Source || aspect == Aspect::Value;
}

// The chance that an edit with this gain must have to be tested.
double least_chance(double gain) {
  constexpr double kHopelessWithoutGain = 0.15;
  return gain < 1 ? kHopelessWithoutGain : kHopeless;
}

}  // namespace

double gain_of(const Snapshot& module, const Snapshot& candidate, size_t edits) {
  const double removed =
      static_cast<double>(module.size().instructions) - static_cast<double>(candidate.size().instructions);
  return std::max(removed, kLeastGain * static_cast<double>(edits));
}

// Tells the stake and the gain of one finder's opportunities.
class Planner::Estimator {
 public:
  Estimator(const Planner& planner, const Workshop& workshop, const Beliefs& beliefs, const Snapshot& module,
            size_t finder)
      : planner_(planner),
        workshop_(workshop),
        beliefs_(beliefs),
        facts_(beliefs.facts()),
        module_(module),
        finder_(finder),
        is_slice_(workshop.finder(finder).role == Role::Slice),
        only_takes_(workshop.only_takes(finder)) {}

  const Measurement* measurement(const Opportunity& opportunity) const {
    const auto found = planner_.measured_.find(Workshop::id_of(finder_, opportunity.key));
    return found != planner_.measured_.end() ? found->second.get() : nullptr;
  }

  // A slice's units stand for all that they need, and so for the whole module together.
  double gain(const Opportunity& opportunity) const {
    if (const Measurement* known = measurement(opportunity)) return known->gain;
    if (!is_slice_) return std::max<double>(kLeastGain, static_cast<double>(opportunity.gain));
    const double units = static_cast<double>(workshop_.offers(module_, finder_).all().size());
    return std::min(static_cast<double>(module_.size().instructions) / units, 2.0);
  }

  void add_to(Beliefs::Risk& risk, const Opportunity& opportunity) const {
    if (!only_takes_) risk.add(workshop_.novelty(module_, finder_, opportunity.key));
    if (const Measurement* known = measurement(opportunity)) {
      for (const FactKey key : known->lost)
        if (const Fact fact = facts_.find(key); fact != kNoFact) risk.add(fact);
      return;
    }
    const auto add_facts_about = [&](uint32_t serial) {
      const ir::Index gone = facts_.index_of(serial);
      if (!gone.valid()) return;
      // What stands in for it may be of the same sort.
      facts_.for_each_about(gone, [&](Fact fact) {
        if (only_takes_ || facts_[fact].owner == gone || names_the_operand(facts_[fact].aspect)) risk.add(fact);
      });
    };
    if (only_takes_) add_facts_about(subject_of(opportunity.key));
    for (const ir::Index index : opportunity.takes) add_facts_about(module_.context()[index].serial);
    // On a small module a hopeful guess is soon put right by a measurement. No guess may rule an opportunity out.
    if (!is_slice_ && opportunity.takes.empty() && module_.size().instructions > kSmallModule)
      risk.add_weight(std::min(gain(opportunity) * beliefs_.mean_weight(), 1.0));
  }

  // Opportunities of about the same risk keep their order, so that a batch takes neighbours together. For the same
  // reason it does not count that a unit is rare: that only moves the end of the batch.
  int rank(const Opportunity& opportunity, double chance) const {
    const ir::Index subject = facts_.index_of(subject_of(opportunity.key));
    const double usual = is_slice_ && subject.valid() ? beliefs_.prior_weight(subject) : gain(opportunity);
    const double ratio = std::max(-std::log(chance), 1e-12) / usual;
    const auto rank = static_cast<int>(std::floor(std::log2(ratio) / kDoublingsPerRank));
    return is_slice_ ? std::max(rank, 0) : rank;
  }

 private:
  const Planner& planner_;
  const Workshop& workshop_;
  const Beliefs& beliefs_;
  const Facts& facts_;
  const Snapshot& module_;
  size_t finder_;
  bool is_slice_;
  bool only_takes_;
};

bool Planner::is_left_out(size_t finder, const Opportunity& opportunity, const Base& base) const {
  const uint64_t id = Workshop::id_of(finder, opportunity.key);
  if (declined_.contains(id) || std::binary_search(base.spared.begin(), base.spared.end(), id)) return true;
  if (!base.only.empty() && !std::binary_search(base.only.begin(), base.only.end(), opportunity.key)) return true;
  if (opportunity.tier == 0) return false;
  const auto strikes = strikes_.find(Workshop::id_of(finder, subject_of(opportunity.key)));
  return strikes != strikes_.end() && strikes->second >= kMostStrikes;
}

Plan Planner::plan(const Workshop& workshop, const Beliefs& beliefs, const Base& base, size_t finder,
                   Limits limits) const {
  Plan plan{finder};
  const Opportunities& offers = workshop.offers(base.module, finder).all();
  if (offers.empty()) return plan;
  const bool is_slice = workshop.finder(finder).role == Role::Slice;
  const Estimator estimator(*this, workshop, beliefs, base.module, finder);
  Beliefs::Risk risk(beliefs);

  std::vector<std::tuple<int, uint8_t, const Opportunity*>> order;
  for (const Opportunity& opportunity : offers) {
    if (is_left_out(finder, opportunity, base) || (limits.only_savings && estimator.gain(opportunity) < 1)) continue;
    estimator.add_to(risk, opportunity);
    if (const double chance = risk.chance(); chance >= least_chance(estimator.gain(opportunity)))
      order.emplace_back(limits.last_first ? 0 : estimator.rank(opportunity, chance), is_slice ? 0 : opportunity.tier,
                         &opportunity);
    risk.clear();
  }
  if (limits.last_first) std::ranges::reverse(order);
  std::ranges::stable_sort(order, {},
                           [](const auto& entry) { return std::pair(std::get<0>(entry), std::get<1>(entry)); });

  risk.add(base.stake);
  const double aim = std::pow(kAimedChance, 1 / beliefs.caution());
  // Opportunities of different tiers at one instruction are alternatives.
  std::unordered_map<uint32_t, uint8_t> tier_at;
  for (const auto& [rank, tier, opportunity] : order) {
    if (!is_slice && tier_at.try_emplace(subject_of(opportunity->key), tier).first->second != tier) continue;
    estimator.add_to(risk, *opportunity);
    const double chance = risk.chance();
    if (!plan.batch.empty() && aim - chance > plan.chance - aim) break;
    plan.batch.push_back(opportunity);
    plan.chance = chance;
    plan.gain += estimator.gain(*opportunity);
    plan.is_measured = plan.is_measured && estimator.measurement(*opportunity) != nullptr;
    if (plan.batch.size() == limits.most) break;
  }
  return plan;
}

void Planner::measure(uint64_t id, const Snapshot& module, const Snapshot& candidate) {
  const Facts& facts = module.context().get<Facts>();
  Measurement measurement{{}, gain_of(module, candidate, 1), module.hash()};
  for (const Fact fact : facts.lost_in(candidate.context().get<Facts>())) measurement.lost.push_back(facts.key(fact));
  measured_[id] = std::make_shared<const Measurement>(std::move(measurement));
}

bool Planner::was_measured_on(uint64_t id, const Snapshot& module) const {
  const auto found = measured_.find(id);
  return found != measured_.end() && found->second->module == module.hash();
}

bool Planner::reconsider(const Snapshot& module) {
  return std::erase_if(declined_, [&](const auto& entry) { return entry.second != module.hash(); }) > 0;
}

}  // namespace spvshrink::reduce
