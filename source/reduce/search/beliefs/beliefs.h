#pragma once

#include <array>
#include <memory>
#include <unordered_map>

#include "reduce/search/beliefs/blame.h"
#include "reduce/search/beliefs/facts.h"
#include "reduce/search/beliefs/hints.h"

namespace spvshrink::reduce {

// An edit that puts something in the place of what it takes away may fail for what it puts there. That is a suspect of
// its own, which leaves room for another form of the edit to pass.
struct Novelty {
  uint64_t id = 0;
  uint32_t finder = 0;
  float weight = 0;
};

// A candidate's stake is all that may make it fail: the facts that it loses, and what it puts in.
struct Stake {
  std::vector<Fact> lost;
  std::vector<Novelty> novelties;
};

// What the verdicts so far say about the facts of one module. A failed test shows that something at stake was needed; a
// passed one, that nothing was. How common needed facts are is learnt from both. Copies are cheap.
class Beliefs {
 public:
  // Of a module that passes the test. The hints must outlive every copy.
  explicit Beliefs(std::shared_ptr<const ir::Context> module, const Hints* hints = nullptr);

  void failed(const Stake& stake);
  void passed(const Stake& stake, std::shared_ptr<const ir::Context> module);
  // Moves to a module that passed, and draws no conclusion about how common needed facts are.
  void move_to(std::shared_ptr<const ir::Context> module);

  const Facts& facts() const { return module_->get<Facts>(); }
  // The chance that a candidate passes.
  double chance(const Stake& stake) const;
  // The power to raise chances to, by which they have lately been too hopeful.
  double caution() const { return caution_; }
  // Whether the instruction is very likely needed.
  bool is_needed(uint32_t serial) const;
  // A weight is what a suspect adds to minus the logarithm of the chance. This is the mean of the instructions that are
  // not known to be needed.
  double mean_weight() const { return conclusions().mean_weight; }
  // The instruction's weight if no test or neighbour had a bearing on it.
  double prior_weight(ir::Index index) const;

  // The chance, as the stake grows.
  class Risk {
   public:
    explicit Risk(const Beliefs& beliefs) : beliefs_(beliefs), risk_(beliefs.conclusions().blame) {}

    void add(Fact fact) { risk_.add(fact); }
    void add(const Novelty& novelty);
    void add(const Stake& stake);
    void add_weight(double weight) { risk_.add_weight(weight); }
    double chance() const { return risk_.chance(); }
    void clear() { risk_.clear(); }

   private:
    const Beliefs& beliefs_;
    Blame::Risk risk_;
  };

 private:
  // How much more often than guessed a class of suspects turns out to be needed.
  struct Rate {
    double found = 0;
    double cleared = 0;  // The guessed weights of those that went.
    double factor(double confidence) const { return (confidence + found) / (confidence + cleared); }
  };
  struct Rates {
    Rate anywhere;
    Rate nearby;
    std::array<Rate, kAspects> details;
    std::vector<Rate> novelties;  // By finder.
  };

  struct Conclusions {
    Blame blame;
    std::unordered_map<uint64_t, Blame::Suspect> novelties;  // Their numbers follow the facts'.
    std::vector<float> need;                                 // By instruction, as is the next.
    std::vector<float> near;
    double mean_weight = 0;
  };

  const Conclusions& conclusions() const { return *conclusions_; }
  void share_out_weight();
  double weight_anywhere() const;
  double weight_of(const Novelty& novelty) const;
  void calibrate(const Stake& stake, bool passed);
  void conclude();
  std::vector<float> plain_weights(const std::vector<Novelty>& novelties) const;
  void find_needed(Conclusions& found);
  void add_local_weights(const Conclusions& found, std::vector<float>& weights) const;
  void learn_rates(Conclusions& found, const std::vector<Novelty>& novelties);

  std::shared_ptr<const ir::Context> module_;
  const Hints* hints_;
  std::shared_ptr<const std::vector<float>> shares_;  // Of the weight anywhere, by fact.
  std::vector<std::shared_ptr<const Stake>> failures_;
  Rates rates_;
  double needed_anywhere_ = 1;  // How many things the failure is thought to need in all.
  double caution_ = 1;
  std::shared_ptr<const Conclusions> conclusions_;
};

}  // namespace spvshrink::reduce
