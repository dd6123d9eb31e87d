#include "reduce/search/agenda.h"

#include <algorithm>

namespace spvshrink::reduce {
namespace {

bool gains_less(const Batch& a, const Batch& b) { return a.gain < b.gain; }

Batch part_of(const Batch& whole, size_t first, size_t count) {
  Batch part{whole.entries.subspan(first, count), whole.storage};
  for (const Batch::Entry& entry : part.entries) part.gain += entry.gain;
  return part;
}

}  // namespace

Batch make_batch(std::span<const Opportunity* const> opportunities) {
  // Even an opportunity that removes no whole instruction is worth something.
  constexpr float kLeastGain = 0.25F;
  auto entries = std::make_shared<std::vector<Batch::Entry>>();
  entries->reserve(opportunities.size());
  for (const Opportunity* opportunity : opportunities)
    entries->push_back({opportunity->key, std::max(kLeastGain, static_cast<float>(opportunity->gain))});
  return part_of({*entries, entries}, 0, entries->size());
}

double Agenda::largest_gain() const {
  return empty() ? 0 : std::max_element(batches_.begin(), batches_.end(), gains_less)->gain;
}

double Agenda::total_gain() const {
  double total = 0;
  for (const Batch& batch : batches_) total += batch.gain;
  return total;
}

void Agenda::plan(std::vector<const Opportunity*> opportunities, bool hopeless) {
  std::stable_sort(opportunities.begin(), opportunities.end(), [](const Opportunity* a, const Opportunity* b) {
    return a->tier != b->tier ? a->tier < b->tier : a->gain > b->gain;
  });
  std::vector<Batch> tiers;
  for (auto first = opportunities.begin(); first != opportunities.end();) {
    const auto end = std::find_if(first, opportunities.end(),
                                  [&](const Opportunity* opportunity) { return opportunity->tier != (*first)->tier; });
    tiers.push_back(make_batch({first, end}));
    first = end;
  }
  if (hopeless && tiers.size() == 1 && tiers[0].entries.size() > 1) {
    failed(tiers[0]);
    return;
  }
  if (hopeless && tiers.size() == 2) tiers[0].pair = tiers[1].pair = ++pairs_;
  for (Batch& tier : tiers) add(std::move(tier));
}

Batch Agenda::take_largest() {
  const auto largest = std::max_element(batches_.begin(), batches_.end(), gains_less);
  Batch batch = std::move(*largest);
  batches_.erase(largest);
  return batch;
}

std::vector<uint64_t> Agenda::passed(const Batch& batch) {
  const auto twin = std::find_if(batches_.begin(), batches_.end(),
                                 [&](const Batch& other) { return batch.pair != 0 && other.pair == batch.pair; });
  if (twin == batches_.end()) return {};
  const Batch blocked = std::move(*twin);
  batches_.erase(twin);
  return failed(blocked);
}

// Halving finds a rare obstacle fastest, but where nearly everything fails it only doubles the cost.
size_t Agenda::parts_for(const Batch& batch) const {
  if (failures_in_a_row_ < 4) return 2;
  return failures_in_a_row_ < 8 && batch.entries.size() > 8 ? 4 : 16;
}

std::vector<uint64_t> Agenda::failed(const Batch& batch) {
  for (Batch& other : batches_) other.twin_failed = other.twin_failed || (batch.pair != 0 && other.pair == batch.pair);
  const size_t size = batch.entries.size();
  if (size == 1) return {batch.entries[0].key};
  const size_t parts = std::min(size, parts_for(batch));
  const uint32_t pair = parts == 2 ? ++pairs_ : 0;
  double gain_left = batch.gain;
  for (size_t first = 0, parts_left = parts; parts_left > 0; --parts_left) {
    size_t count = 1;
    double gain = batch.entries[first].gain;
    for (; first + count + parts_left <= size; ++count) {
      if (parts_left > 1 && gain >= gain_left / static_cast<double>(parts_left)) break;
      gain += batch.entries[first + count].gain;
    }
    add(part_of(batch, first, count));
    batches_.back().pair = pair;
    first += count;
    gain_left -= gain;
  }
  return {};
}

void Agenda::learn(const Batch& batch, double reward) {
  yield_.add(reward);
  (batch.twin_failed ? second_chance_ : chance_).add(reward > 0 ? 1 : 0);
  failures_in_a_row_ = reward > 0 ? 0 : failures_in_a_row_ + 1;
}

}  // namespace spvshrink::reduce
