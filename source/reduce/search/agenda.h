#pragma once

#include <memory>
#include <span>
#include <vector>

#include "reduce/opportunity.h"

namespace spvshrink::reduce {

// Opportunities of one finder that are tried together. Copies share their list, so that a search is cheap to copy.
struct Batch {
  struct Entry {
    uint64_t key;
    float gain;
  };

  std::span<const Entry> entries;
  std::shared_ptr<const std::vector<Entry>> storage;
  double gain = 0;
  // The two halves of a batch that failed have one number: if one passes, the other must hold the obstacle.
  uint32_t pair = 0;
  bool twin_failed = false;
};

Batch make_batch(std::span<const Opportunity* const> opportunities);

// One finder's batches that are still to be tried, and what the run has shown about the finder.
class Agenda {
 public:
  explicit Agenda(double promise) : yield_(promise), chance_(promise), second_chance_((1 + promise) / 2) {}

  bool empty() const { return batches_.empty(); }
  double largest_gain() const;
  double total_gain() const;

  // Batches the opportunities by tier, largest gains first. `hopeless` says that they cannot all pass.
  void plan(std::vector<const Opportunity*> opportunities, bool hopeless);
  void add(Batch batch) { batches_.push_back(std::move(batch)); }
  Batch take_largest();

  // Both return the keys that are now known to be obstacles.
  std::vector<uint64_t> passed(const Batch& batch);
  std::vector<uint64_t> failed(const Batch& batch);

  // The share of its expected gain that a batch is likely to bring.
  double yield() const { return yield_.value(); }
  // How likely the batch is to pass. Where obstacles are rare, its twin's failure is good news.
  double chance(const Batch& batch) const { return (batch.twin_failed ? second_chance_ : chance_).value(); }
  // The reward is 0 for a failure.
  void learn(const Batch& batch, double reward);

 private:
  // An average that starts at a guess and favours recent samples, since what paid on a large module says less and less
  // about what is left of it.
  class Estimate {
   public:
    explicit Estimate(double guess) : guess_(guess) {}
    double value() const { return (sum_ + kGuessWeight * guess_) / (count_ + kGuessWeight); }
    void add(double sample) {
      count_ = count_ * kMemory + 1;
      sum_ = sum_ * kMemory + sample;
    }

   private:
    static constexpr double kGuessWeight = 2;
    static constexpr double kMemory = 0.9;
    double guess_;
    double count_ = 0;
    double sum_ = 0;
  };

  size_t parts_for(const Batch& batch) const;

  std::vector<Batch> batches_;
  uint32_t pairs_ = 0;
  Estimate yield_;
  Estimate chance_;
  Estimate second_chance_;
  size_t failures_in_a_row_ = 0;
};

}  // namespace spvshrink::reduce
