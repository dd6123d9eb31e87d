#include "reduce/search/batch_stage.h"

#include <algorithm>
#include <cassert>
#include <cmath>

namespace spvshrink::reduce {
namespace {

// A candidate with a better chance than this goes on the pile untested.
constexpr double kRoomForMore = 0.7;
// No edit may take the pile's chance below this.
constexpr double kLeastChanceOfPile = 0.4;
// Edits that save nothing can open the way for others, but there are many. A finder may fail with this many more than
// it passes.
constexpr int kPatience = 2;
constexpr size_t kTallestPile = 16;
// Up to this size, an edit with a poor chance is left to the last sweep, which would have to test it again.
constexpr size_t kTinyModule = 40;
// A finder that fails more often than foreseen gives way to others for a while.
constexpr double kLuckStep = 1.5;
constexpr double kLuckRemembered = 0.9;
constexpr double kLuckAfterRefusal = 0.8;
constexpr double kLeastLuck = 0.01;
// Below this chance, a batch is made smaller, and what was declined on earlier modules is tried first.
constexpr double kPoorChance = 0.3;
// The share of its planned chance that a batch with a poor one must turn out to have.
constexpr double kShortfall = 0.8;
constexpr double kMostDelivery = 2;
// A batch that has been built goes ahead unless another promises this many times as much.
constexpr double kBuiltBonus = 2;
// The most instructions to build for measuring a batch's members one by one.
constexpr size_t kMeasuringBudget = 50000;
// From this size on, a finder is passed over after a few small batches that came to nothing, and trusted less.
constexpr size_t kDearToBuild = 1000;
constexpr size_t kMostMisses = 3;
constexpr double kDeliveryAfterMisses = 0.05;
// While a slice is expected to take this share of a large module, no other finder is asked.
constexpr double kGoodSlice = 1.0 / 16;

std::vector<uint64_t> keys_of(const Batch& batch) {
  std::vector<uint64_t> keys;
  for (const Opportunity* opportunity : batch) keys.push_back(opportunity->key);
  return keys;
}

}  // namespace

BatchStage::BatchStage(const Workshop& workshop) {
  for (size_t finder = 0; finder < workshop.finder_count(); ++finder)
    records_.push_back({.delivery = workshop.finder(finder).promise, .patience = kPatience});
}

const Snapshot& BatchStage::base(const Position& position) const {
  return pile_.top ? *pile_.top->candidate : *position.module();
}

const Snapshot& BatchStage::declined_on(const Position& position) const {
  return position.module()->size().instructions <= kSmallModule ? base(position) : *position.module();
}

BatchStage::Choice BatchStage::plan(const Workshop& workshop, const Position& position, size_t finder) {
  const Stake nothing;
  Record& record = records_[finder];
  const size_t size = base(position).size().instructions;
  const Planner::Base on{base(position), pile_.top ? *pile_.top->stake : nothing, pile_.spared, suspected_keys_};
  const Planner::Limits limits{.most = record.most,
                               .only_savings = record.patience <= 0,
                               .last_first = position.is_hemmed_in() && size > kSmallModule};
  Choice choice{planner_.plan(workshop, position.beliefs(), on, finder, limits)};
  if (!pile_.top || choice.plan.chance >= kLeastChanceOfPile)
    choice.score =
        choice.plan.chance * choice.plan.gain * (choice.plan.is_measured ? 1 : record.delivery) * record.luck;
  record.last_score = choice.score;
  record.last_planned_at = size;
  return choice;
}

// Asking a finder takes time in proportion to the module. So on a large one, a finder that was no match for the others
// is not asked again until the module has shrunk by a quarter.
std::vector<BatchStage::Choice> BatchStage::plan_all(const Workshop& workshop, const Position& position,
                                                     bool thoroughly) {
  const size_t size = base(position).size().instructions;
  const bool is_small = size <= kSmallModule;
  if (!suspected_keys_.empty()) return {plan(workshop, position, suspected_finder_)};
  std::vector<Choice> choices;
  double best = 0;
  for (const bool slices : {true, false}) {
    if (!thoroughly && !is_small && best >= kGoodSlice * static_cast<double>(size)) break;
    for (size_t finder = 0; finder < records_.size() && !workshop.stopped(); ++finder) {
      if (!workshop.shrinks(finder) || (workshop.finder(finder).role == Role::Slice) != slices) continue;
      const Record& record = records_[finder];
      const bool is_recent = size > record.last_planned_at - record.last_planned_at / 4;
      if (!thoroughly && !is_small && is_recent && record.last_score < best) continue;
      choices.push_back(plan(workshop, position, finder));
      best = std::max(best, choices.back().score);
    }
  }
  return choices;
}

// Plans are guesses, so the best is built, and takes its place among the others by what it is really worth.
std::optional<BatchStage::Choice> BatchStage::choose(const Workshop& workshop, const Position& position,
                                                     bool thoroughly) {
  std::vector<Choice> choices = plan_all(workshop, position, thoroughly);
  std::vector<size_t> misses(records_.size());
  while (!choices.empty() && !workshop.stopped()) {
    Choice& best = *std::max_element(choices.begin(), choices.end(),
                                     [](const Choice& a, const Choice& b) { return a.score < b.score; });
    if (best.score == 0) break;
    if (best.built) return std::move(best);
    best.built = try_plan(workshop, position, best.plan);
    if (!best.built) {
      // A finder whose every edit takes far more than it says, as in a chain of calls, must not have all built in turn.
      const size_t finder = best.plan.finder;
      const size_t size = base(position).size().instructions;
      const bool is_dear_miss =
          size > kDearToBuild && best.plan.batch.size() * size <= std::max(size, kMeasuringBudget);
      if (is_dear_miss) ++misses[finder];
      if (is_dear_miss && misses[finder] == kMostMisses) {
        records_[finder].delivery *= kDeliveryAfterMisses;
        records_[finder].last_score = 0;
        best.score = 0;
      } else {
        best = plan(workshop, position, finder);
      }
      continue;
    }
    Record& record = records_[best.plan.finder];
    record.last_score = best.built->chance * gain_of(base(position), *best.built->candidate, best.plan.batch.size());
    if (!best.plan.is_measured)
      record.delivery =
          (record.delivery + std::min(record.last_score / (best.plan.chance * best.plan.gain), kMostDelivery)) / 2;
    record.last_score *= record.luck;
    best.score = kBuiltBonus * record.last_score;
  }
  return std::nullopt;
}

std::shared_ptr<const Snapshot> BatchStage::build(const Workshop& workshop, const Position& position, size_t finder,
                                                  Batch batch) const {
  if (workshop.finder(finder).role == Role::Slice && !pile_.spared.empty()) {
    for (const Opportunity& unit : workshop.offers(base(position), finder).all())
      if (std::binary_search(pile_.spared.begin(), pile_.spared.end(), Workshop::id_of(finder, unit.key)) &&
          !position.beliefs().is_needed(subject_of(unit.key)))
        batch.push_back(&unit);
  }
  return workshop.build(base(position), batch, Sweep::Full, &position.beliefs());
}

// Gives the plan's candidate if it is worth a verdict. Otherwise it notes why, so that the next plan is another.
std::optional<Proposal> BatchStage::try_plan(const Workshop& workshop, const Position& position, const Plan& plan) {
  const Snapshot& module = base(position);
  std::shared_ptr<const Snapshot> candidate = build(workshop, position, plan.finder, plan.batch);
  // Where a batch changes nothing, no part of it will.
  if (candidate->hash() == module.hash()) {
    if (workshop.finder(plan.finder).role == Role::Slice) {
      spare(workshop, plan.finder, keys_of(plan.batch), module);
    } else {
      for (const Opportunity* idle : plan.batch)
        planner_.decline(Workshop::id_of(plan.finder, idle->key), declined_on(position));
    }
    return std::nullopt;
  }
  if (!workshop.is_progress(module, plan.finder, *candidate)) {
    learn_from_poor_batch(workshop, position, plan);
    return std::nullopt;
  }

  Proposal proposal = on_top_of_pile(workshop, position, plan, std::move(candidate));
  double least = pile_.top ? kLeastChanceOfPile : std::clamp(plan.chance * kShortfall, kHopeless, kPoorChance);
  if (!pile_.top && module.size().instructions <= kTinyModule && !is_cosmetic(module, *proposal.candidate))
    least = std::max(least, kPoorChance);
  // A failure with nothing at stake would teach nothing, and come up again.
  const bool has_stake = !proposal.stake->lost.empty() || !proposal.stake->novelties.empty();
  if (has_stake && proposal.chance >= least) return proposal;
  learn_from_poor_batch(workshop, position, plan);
  return std::nullopt;
}

Proposal BatchStage::on_top_of_pile(const Workshop& workshop, const Position& position, const Plan& plan,
                                    std::shared_ptr<const Snapshot> candidate) const {
  std::vector<Novelty> novelties = pile_.top ? pile_.top->stake->novelties : std::vector<Novelty>();
  if (!workshop.only_takes(plan.finder))
    for (const Opportunity* opportunity : plan.batch)
      novelties.push_back(workshop.novelty(base(position), plan.finder, opportunity->key));
  // A finder may give a key again once its first opportunity of that key has been applied.
  std::ranges::sort(novelties, {}, &Novelty::id);
  const auto is_same = [](const Novelty& a, const Novelty& b) { return a.id == b.id; };
  novelties.erase(std::unique(novelties.begin(), novelties.end(), is_same), novelties.end());

  Proposal proposal = position.propose(plan.finder, std::move(candidate), std::move(novelties));
  if (pile_.top) {
    proposal.earlier_edits = pile_.top->earlier_edits;
    size_t removed = position.module()->size().instructions - base(position).size().instructions;
    for (const Proposal::Credit& credit : proposal.earlier_edits) removed -= credit.instructions;
    proposal.earlier_edits.push_back({pile_.top->finder, removed});
  }
  proposal.needs_test = std::pow(proposal.chance, position.beliefs().caution()) < kRoomForMore ||
                        proposal.earlier_edits.size() + 1 >= kTallestPile;
  return proposal;
}

// Either way, the finder's next plan is another.
void BatchStage::learn_from_poor_batch(const Workshop& workshop, const Position& position, const Plan& plan) {
  const bool has_learnt = measure_members(workshop, position, plan);
  if (!has_learnt) narrow(position, plan.finder, keys_of(plan.batch));
}

// Builds the members one by one, if that is affordable, and says whether it has learnt anything.
bool BatchStage::measure_members(const Workshop& workshop, const Position& position, const Plan& plan) {
  const Snapshot& module = base(position);
  if (plan.batch.size() > 1 && plan.batch.size() * module.size().instructions > kMeasuringBudget) return false;
  bool has_learnt = false;
  for (const Opportunity* member : plan.batch) {
    const uint64_t id = Workshop::id_of(plan.finder, member->key);
    if (planner_.was_measured_on(id, module)) continue;
    const std::shared_ptr<const Snapshot> alone = build(workshop, position, plan.finder, {member});
    planner_.measure(id, module, *alone);
    const bool is_idle_unit = workshop.finder(plan.finder).role == Role::Slice && alone->hash() == module.hash();
    if (!is_idle_unit && !workshop.is_progress(module, plan.finder, *alone))
      planner_.decline(id, declined_on(position));
    if (plan.batch.size() == 1) planner_.strike(plan.finder, member->key);
    has_learnt = true;
  }
  return has_learnt;
}

void BatchStage::spare(const Workshop& workshop, size_t finder, const std::vector<uint64_t>& keys,
                       const Snapshot& module) {
  if (workshop.finder(finder).role != Role::Slice) return;
  for (const uint64_t key : keys)
    if (module.contains(subject_of(key))) pile_.spared.push_back(Workshop::id_of(finder, key));
  std::sort(pile_.spared.begin(), pile_.spared.end());
}

// After a batch that came to nothing without a test, the finder's next is half as large.
void BatchStage::narrow(const Position& position, size_t finder, const std::vector<uint64_t>& keys) {
  assert(!keys.empty());
  records_[finder].most = (keys.size() + 1) / 2;
  if (keys.size() == 1) planner_.decline(Workshop::id_of(finder, keys[0]), declined_on(position));
}

// The bug may be in what a failed removal only left unused, such as a type. That is asked before other edits change it.
std::optional<Proposal> BatchStage::retry_without_sweep(const Workshop& workshop, const Position& position,
                                                        const Proposal& failed) const {
  const Snapshot& module = *position.module();
  constexpr size_t kLargestRetried = 4;
  constexpr size_t kFewestSwept = 3;
  constexpr double kLeastChanceOfRetry = 0.02;
  if (proposed_keys_.empty() || proposed_keys_.size() > kLargestRetried || !failed.earlier_edits.empty() ||
      !workshop.only_takes(failed.finder))
    return std::nullopt;
  Batch batch;
  for (const uint64_t key : proposed_keys_) batch.push_back(workshop.offers(module, failed.finder).find(key));
  std::shared_ptr<const Snapshot> candidate = workshop.build(module, batch, Sweep::OnlyNew, nullptr);
  if (candidate->size().instructions < failed.candidate->size().instructions + kFewestSwept ||
      !workshop.is_progress(module, failed.finder, *candidate))
    return std::nullopt;
  Proposal retry = position.propose(failed.finder, std::move(candidate));
  return retry.chance >= kLeastChanceOfRetry ? std::optional(std::move(retry)) : std::nullopt;
}

std::optional<Proposal> BatchStage::propose(const Workshop& workshop, Position& position) {
  if (retry_) {
    proposed_keys_.clear();
    return std::exchange(retry_, std::nullopt);
  }
  std::optional<Choice> choice = choose(workshop, position, false);
  if (!choice && !suspected_keys_.empty()) {
    suspected_keys_.clear();
    choice = choose(workshop, position, false);
  }
  suspected_keys_.clear();
  const bool is_large = base(position).size().instructions > kSmallModule;
  const bool is_poor = !choice || choice->built->chance < kPoorChance;
  // On a large module, testing the pile is cheaper than asking every finder again.
  const bool tests_pile_first = pile_.top && is_large;
  if (is_poor && !tests_pile_first) {
    const bool has_more_to_offer = planner_.reconsider(declined_on(position));
    const bool passed_over_finders = !choice && is_large;
    if (has_more_to_offer || passed_over_finders) choice = choose(workshop, position, true);
  }
  if (choice) {
    proposed_keys_ = keys_of(choice->plan.batch);
    return std::move(choice->built);
  }
  if (!pile_.top) return std::nullopt;
  proposed_keys_ = pile_.keys;
  Proposal pile = *pile_.top;
  pile.needs_test = true;
  return pile;
}

// The next batch is chosen among the members of the one that failed, while they are the best place to look.
void BatchStage::follow_up(const Workshop& workshop, const Position& position, const Proposal& failed) {
  if (proposed_keys_.size() == 1) planner_.strike(failed.finder, proposed_keys_[0]);
  if (proposed_keys_.size() > 1) {
    suspected_finder_ = failed.finder;
    suspected_keys_ = proposed_keys_;
    std::sort(suspected_keys_.begin(), suspected_keys_.end());
  }
  retry_ = retry_without_sweep(workshop, position, failed);
}

void BatchStage::learn(const Workshop& workshop, Position& position, const Proposal& proposal, Verdict verdict) {
  constexpr size_t kRecovery = 4;
  const bool is_pile_itself = pile_.top && pile_.top->candidate == proposal.candidate;
  if (is_pile_itself) pile_.top.reset();
  if (verdict == Verdict::Refused) {
    if (position.is_hemmed_in() && proposed_keys_.size() == 1)
      records_[proposal.finder].luck = std::max(records_[proposal.finder].luck * kLuckAfterRefusal, kLeastLuck);
    if (!proposed_keys_.empty()) narrow(position, proposal.finder, proposed_keys_);
    return;
  }
  Record& record = records_[proposal.finder];
  if (record.most < SIZE_MAX / kRecovery) record.most *= kRecovery;
  if (!is_pile_itself) {
    if (!pile_.top) spared_when_tested_ = pile_.spared;
    if (verdict == Verdict::Passed) spare(workshop, proposal.finder, proposed_keys_, *proposal.candidate);
  }
  if (!proposal.needs_test) {
    pile_.top = proposal;
    pile_.keys = proposed_keys_;
    return;
  }
  const bool has_passed = verdict == Verdict::Passed;
  if (is_cosmetic(base(position), *proposal.candidate)) record.patience += has_passed ? 1 : -1;
  pile_.top.reset();
  const double surprise = (has_passed ? 1 : 0) - std::pow(proposal.chance, position.beliefs().caution());
  record.luck = std::clamp(std::pow(record.luck, kLuckRemembered) * std::exp(kLuckStep * surprise), kLeastLuck, 1.0);
  position.learn(proposal, verdict);
  if (has_passed) return;
  pile_.spared = spared_when_tested_;
  follow_up(workshop, position, proposal);
}

}  // namespace spvshrink::reduce
