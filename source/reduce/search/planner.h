#pragma once

#include <unordered_map>

#include "reduce/search/stage.h"

namespace spvshrink::reduce {

// One finder's batch, with what is expected of it before it is built.
struct Plan {
  size_t finder = 0;
  Batch batch;
  double chance = 0;
  double gain = 0;
  bool is_measured = true;  // Whether every member has been built alone.
};

// Puts together each finder's best batch: its safest opportunities, until the chance that all pass is about a half,
// where a verdict says the most. What an opportunity puts at stake is guessed until it has been measured.
class Planner {
 public:
  // What a batch is built on: a module, the stake of the untested edits that led to it, and units to leave out.
  struct Base {
    const Snapshot& module;
    const Stake& stake;
    const std::vector<uint64_t>& spared;  // Sorted ids.
    const std::vector<uint64_t>& only;    // Sorted keys to choose among. Empty for all.
  };

  struct Limits {
    size_t most = SIZE_MAX;     // Opportunities in the batch.
    bool only_savings = false;  // Leaves out what removes no instruction.
    bool last_first = false;    // Whatever their risks. Late edits change the least that comes after them.
  };

  Plan plan(const Workshop& workshop, const Beliefs& beliefs, const Base& base, size_t finder, Limits limits) const;

  // Notes what an opportunity did when it was built alone.
  void measure(uint64_t id, const Snapshot& module, const Snapshot& candidate);
  bool was_measured_on(uint64_t id, const Snapshot& module) const;

  // Leaves out an opportunity that was refused or changed nothing, until `reconsider` names another module.
  void decline(uint64_t id, const Snapshot& module) { declined_[id] = module.hash(); }
  bool reconsider(const Snapshot& module);
  // Notes that one of a finder's alternatives at an instruction came to nothing. After a few, the rest are left out.
  void strike(size_t finder, uint64_t key) { ++strikes_[Workshop::id_of(finder, subject_of(key))]; }

 private:
  struct Measurement {
    std::vector<FactKey> lost;
    double gain;
    uint64_t module;
  };
  class Estimator;

  bool is_left_out(size_t finder, const Opportunity& opportunity, const Base& base) const;

  std::unordered_map<uint64_t, std::shared_ptr<const Measurement>> measured_;
  std::unordered_map<uint64_t, uint64_t> declined_;
  std::unordered_map<uint64_t, uint32_t> strikes_;
};

// The instructions that a candidate removes. One that removes none is still worth something.
double gain_of(const Snapshot& module, const Snapshot& candidate, size_t edits);

}  // namespace spvshrink::reduce
