#include "reduce/search/beliefs/beliefs.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <numeric>
#include <unordered_set>

#include "reduce/search/beliefs/priors.h"

namespace spvshrink::reduce {
namespace {

// From this probability on, an instruction counts as needed.
constexpr double kNeeded = 0.75;
// The weight of its presence then, which is enough to explain any failure that lost it.
constexpr double kWeightOfNeeded = 6;
// One that feeds another may only be needed as a way to it, and so be replaceable.
constexpr double kWeightOfNeededInput = 0.5;
// No guess from a neighbour may make a test look pointless.
constexpr double kMostLocalWeight = 1.5;
// The model is never exact, so the module as a whole keeps this much weight however much has been cleared.
constexpr double kLeastWeightAnywhere = 0.15;

// The share of a failure's weight that must survive a pass for the failure to be still believed.
constexpr double kLeastBlameLeft = 0.05;

// How many findings each guess is worth. How many things a failure needs is the least certain.
constexpr double kConfidenceAnywhere = 0.5;
constexpr double kConfidenceNearby = 1;
constexpr double kConfidenceInDetails = 0.5;
constexpr double kConfidenceInNovelties = 0.5;

}  // namespace

// The first clause is the whole module: a failure needs something.
Beliefs::Beliefs(std::shared_ptr<const ir::Context> module, const Hints* hints)
    : module_(std::move(module)), hints_(hints) {
  share_out_weight();
  Stake everything{std::vector<Fact>(facts().size())};
  std::iota(everything.lost.begin(), everything.lost.end(), 0);
  failures_.push_back(std::make_shared<const Stake>(std::move(everything)));
  conclude();
}

void Beliefs::failed(const Stake& stake) {
  calibrate(stake, false);
  if (!stake.lost.empty() || !stake.novelties.empty()) failures_.push_back(std::make_shared<const Stake>(stake));
  conclude();
}

void Beliefs::passed(const Stake& stake, std::shared_ptr<const ir::Context> module) {
  calibrate(stake, true);
  const Conclusions& known = conclusions();
  const Facts& before = facts();
  double share_lost = 0;
  for (const Fact fact : stake.lost) {
    const Facts::Entry& entry = before[fact];
    share_lost += (*shares_)[fact];
    if (entry.aspect == Aspect::Presence) {
      rates_.nearby.cleared += known.near[entry.owner];
    } else if (known.need[entry.owner] >= kNeeded) {
      rates_.details[static_cast<size_t>(entry.aspect)].cleared += weight_as_detail(entry.aspect);
    }
  }
  rates_.anywhere.cleared += (1 - rates_.anywhere.cleared) * std::min(share_lost, 1.0);

  std::unordered_set<uint64_t> harmless;
  for (const Novelty& novelty : stake.novelties) {
    if (novelty.finder >= rates_.novelties.size()) rates_.novelties.resize(novelty.finder + 1);
    rates_.novelties[novelty.finder].cleared += novelty.weight;
    harmless.insert(novelty.id);
  }
  const auto is_harmless = [&](const Novelty& novelty) { return harmless.contains(novelty.id); };
  for (std::shared_ptr<const Stake>& failure : failures_) {
    if (std::none_of(failure->novelties.begin(), failure->novelties.end(), is_harmless)) continue;
    Stake rest = *failure;
    std::erase_if(rest.novelties, is_harmless);
    failure = std::make_shared<const Stake>(std::move(rest));
  }
  move_to(std::move(module));
}

// A failure whose likely suspects have gone is forgotten: the test was not monotone, or the bug found another way.
void Beliefs::move_to(std::shared_ptr<const ir::Context> module) {
  const Facts& before = facts();
  const Facts& after = module->get<Facts>();
  std::vector<std::shared_ptr<const Stake>> open;
  for (const std::shared_ptr<const Stake>& failure : failures_) {
    Stake rest{{}, failure->novelties};
    double weight = 0;
    double weight_left = 0;
    for (const Fact fact : failure->lost) {
      weight += conclusions().blame.weight(fact);
      const Fact same = after.find(before.key(fact));
      if (same == kNoFact) continue;
      rest.lost.push_back(same);
      weight_left += conclusions().blame.weight(fact);
    }
    if (weight_left < kLeastBlameLeft * weight) continue;
    // Facts with one key, if a hash should give two, are one suspect.
    std::sort(rest.lost.begin(), rest.lost.end());
    rest.lost.erase(std::unique(rest.lost.begin(), rest.lost.end()), rest.lost.end());
    if (!rest.lost.empty() || !rest.novelties.empty()) open.push_back(std::make_shared<const Stake>(std::move(rest)));
  }
  failures_ = std::move(open);
  module_ = std::move(module);
  share_out_weight();
  conclude();
}

// Needed things come in clusters, which the model takes to be independent. Where that makes it too hopeful, all chances
// are lowered until they come true.
void Beliefs::calibrate(const Stake& stake, bool passed) {
  constexpr double kStep = 0.4;
  constexpr double kMostCaution = 8;
  const double error = std::pow(chance(stake), caution_) - (passed ? 1 : 0);
  caution_ = std::clamp(caution_ * std::exp(kStep * error), 1.0, kMostCaution);
}

void Beliefs::share_out_weight() {
  shares_ = std::make_shared<const std::vector<float>>(
      hinted_shares(*module_, hints_ != nullptr ? hints_->scores(*module_) : std::vector<float>(module_->size())));
}

double Beliefs::weight_anywhere() const {
  return std::max(needed_anywhere_ * (1 - rates_.anywhere.cleared), kLeastWeightAnywhere);
}

double Beliefs::weight_of(const Novelty& novelty) const {
  const Rate rate = novelty.finder < rates_.novelties.size() ? rates_.novelties[novelty.finder] : Rate();
  return novelty.weight * rate.factor(kConfidenceInNovelties);
}

// Two passes. The first finds the instructions that the failures point at. The second knows that their operands and
// neighbours are likelier to be needed than the rest.
void Beliefs::conclude() {
  std::unordered_map<uint64_t, Blame::Suspect> numbers;
  std::vector<Novelty> novelties;
  std::vector<std::vector<Blame::Suspect>> mixed(failures_.size());
  std::vector<Blame::Clause> clauses;
  for (const std::shared_ptr<const Stake>& failure : failures_) {
    std::vector<Blame::Suspect>& suspects = mixed[clauses.size()];
    if (!failure->novelties.empty()) suspects = failure->lost;
    for (const Novelty& novelty : failure->novelties) {
      const auto [entry, is_new] = numbers.try_emplace(novelty.id, facts().size() + novelties.size());
      if (is_new) novelties.push_back(novelty);
      suspects.push_back(entry->second);
    }
    clauses.emplace_back(suspects.empty() ? failure->lost : suspects);
  }
  Conclusions found{Blame(facts().size() + novelties.size(), clauses), std::move(numbers)};

  found.blame.weigh(plain_weights(novelties));
  find_needed(found);
  std::vector<float> weights = plain_weights(novelties);
  add_local_weights(found, weights);
  found.blame.weigh(std::move(weights));
  learn_rates(found, novelties);

  for (size_t clause = 0; clause < failures_.size(); ++clause)
    if (found.blame.is_implied(clause)) failures_[clause] = nullptr;
  std::erase(failures_, nullptr);
  conclusions_ = std::make_shared<const Conclusions>(std::move(found));
}

std::vector<float> Beliefs::plain_weights(const std::vector<Novelty>& novelties) const {
  const auto total = static_cast<float>(weight_anywhere());
  std::vector<float> weights(facts().size());
  for (Fact fact = 0; fact < weights.size(); ++fact) weights[fact] = total * (*shares_)[fact];
  for (const Novelty& novelty : novelties) weights.push_back(static_cast<float>(weight_of(novelty)));
  return weights;
}

// Needed instructions that feed each other were found by looking nearby, and count as one finding anywhere.
void Beliefs::find_needed(Conclusions& found) {
  const Facts& all = facts();
  found.need.resize(module_->size());
  for (Fact fact = 0; fact < all.size(); ++fact) {
    const auto share = static_cast<float>(found.blame.share(fact));
    found.need[all[fact].owner] += share;
    if (module_->code().contains(all[fact].source)) found.need[all[fact].source] += share;
  }
  for (float& need : found.need) need = std::min(need, 1.0F);
  double links = 0;
  for (Fact fact = 0; fact < all.size(); ++fact)
    if (all[fact].aspect == Aspect::Value && found.need[all[fact].owner] >= kNeeded &&
        found.need[all[fact].source] >= kNeeded)
      ++links;
  double needed = 0;
  for (const float need : found.need) needed += need >= kNeeded ? 1 : 0;
  double open = 0;
  for (Fact fact = 0; fact < all.size(); ++fact)
    if (found.need[all[fact].owner] < kNeeded) open += found.blame.surprise(fact);
  rates_.nearby.found = std::min(links, needed);
  rates_.anywhere.found = open + std::max(needed - links, std::min(needed, 1.0));
  // The higher the estimate, the less the failures surprise, so a full step would overshoot.
  needed_anywhere_ = std::sqrt(needed_anywhere_ * rates_.anywhere.factor(kConfidenceAnywhere));
  found.near = nearness(*module_, found.need);
}

void Beliefs::add_local_weights(const Conclusions& found, std::vector<float>& weights) const {
  const Facts& all = facts();
  std::vector<bool> feeds(module_->size());
  for (Fact fact = 0; fact < all.size(); ++fact)
    if (all[fact].aspect == Aspect::Value) feeds[all[fact].source] = true;
  const double nearby = rates_.nearby.factor(kConfidenceNearby);
  for (Fact fact = 0; fact < all.size(); ++fact) {
    const Facts::Entry& entry = all[fact];
    const bool is_needed = found.need[entry.owner] >= kNeeded;
    if (entry.aspect == Aspect::Presence && is_needed) {
      weights[fact] += feeds[entry.owner] ? kWeightOfNeededInput : kWeightOfNeeded;
    } else if (entry.aspect == Aspect::Presence) {
      weights[fact] += std::min(nearby * found.near[entry.owner], kMostLocalWeight);
    } else if (is_needed) {
      const Rate& rate = rates_.details[static_cast<size_t>(entry.aspect)];
      weights[fact] += std::min(weight_as_detail(entry.aspect) * rate.factor(kConfidenceInDetails), kMostLocalWeight);
    }
  }
}

void Beliefs::learn_rates(Conclusions& found, const std::vector<Novelty>& novelties) {
  const Facts& all = facts();
  for (Rate& rate : rates_.details) rate.found = 0;
  for (Rate& rate : rates_.novelties) rate.found = 0;
  double weight = 0;
  for (Fact fact = 0; fact < all.size(); ++fact) {
    if (found.need[all[fact].owner] >= kNeeded) {
      rates_.details[static_cast<size_t>(all[fact].aspect)].found += found.blame.surprise(fact);
    } else {
      weight += found.blame.weight(fact) + found.blame.surprise(fact);
    }
  }
  found.mean_weight = weight / static_cast<double>(std::max<size_t>(module_->size(), 1));
  for (const Novelty& novelty : novelties) {
    if (novelty.finder >= rates_.novelties.size()) rates_.novelties.resize(novelty.finder + 1);
    rates_.novelties[novelty.finder].found += found.blame.surprise(found.novelties.at(novelty.id));
  }
}

double Beliefs::chance(const Stake& stake) const {
  Risk risk(*this);
  risk.add(stake);
  return risk.chance();
}

bool Beliefs::is_needed(uint32_t serial) const {
  const ir::Index index = facts().index_of(serial);
  return index.valid() && conclusions().need[index] >= kNeeded;
}

double Beliefs::prior_weight(ir::Index index) const {
  return weight_anywhere() * module_->get<Rarity>().share(facts().presence(index));
}

void Beliefs::Risk::add(const Novelty& novelty) {
  const auto& numbers = beliefs_.conclusions().novelties;
  if (const auto number = numbers.find(novelty.id); number != numbers.end()) {
    risk_.add(number->second);
  } else {
    risk_.add_weight(beliefs_.weight_of(novelty));
  }
}

void Beliefs::Risk::add(const Stake& stake) {
  for (const Fact fact : stake.lost) add(fact);
  for (const Novelty& novelty : stake.novelties) add(novelty);
}

}  // namespace spvshrink::reduce
