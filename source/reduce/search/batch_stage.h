#pragma once

#include "reduce/search/planner.h"

namespace spvshrink::reduce {

// Tries the batch with the highest expected gain, of any finder. One that is very likely to pass is only screened, and
// the next is built on top of it, so that one test settles many edits. Those untested edits are the pile.
//
// For example, folding a constant has a chance of 0.9 and starts a pile. Removing an unused value on top of it leaves
// 0.8, and one more edit 0.6. That is low enough to be worth a test, which keeps or drops all three.
class BatchStage final : public Stage {
 public:
  explicit BatchStage(const Workshop& workshop);

  std::optional<Proposal> propose(const Workshop& workshop, Position& position) override;
  void learn(const Workshop& workshop, Position& position, const Proposal& proposal, Verdict verdict) override;

 private:
  // What the run has shown about a finder.
  struct Record {
    double delivery;         // What its batches were worth when built, as a share of what was planned.
    size_t most = SIZE_MAX;  // The largest batch to plan.
    int patience = 0;        // How many more of its cosmetic candidates may fail.
    double last_score = 0;
    double luck = 1;                    // How its candidates have lately fared, as a share of what was expected.
    size_t last_planned_at = SIZE_MAX;  // The module's size then.
  };

  // Edits that have been screened and not yet tested.
  struct Pile {
    std::optional<Proposal> top;  // The candidate that has them all.
    std::vector<uint64_t> keys;   // Of the top's own batch.
    // Units (a slice's opportunities) that a slice has dropped and that stayed, since others needed them. Every later
    // slice drops them again.
    std::vector<uint64_t> spared;
  };

  struct Choice {
    Plan plan;
    double score = 0;
    std::optional<Proposal> built;
  };

  // The module that the next batch is built on: the top of the pile, or else the current one.
  const Snapshot& base(const Position& position) const;
  // An opportunity that is declined now stays so until this module changes. On a small one, that is with each edit of
  // the pile.
  const Snapshot& declined_on(const Position& position) const;
  Choice plan(const Workshop& workshop, const Position& position, size_t finder);
  std::vector<Choice> plan_all(const Workshop& workshop, const Position& position, bool thoroughly);
  std::optional<Choice> choose(const Workshop& workshop, const Position& position, bool thoroughly);
  std::shared_ptr<const Snapshot> build(const Workshop& workshop, const Position& position, size_t finder,
                                        Batch batch) const;
  std::optional<Proposal> try_plan(const Workshop& workshop, const Position& position, const Plan& plan);
  Proposal on_top_of_pile(const Workshop& workshop, const Position& position, const Plan& plan,
                          std::shared_ptr<const Snapshot> candidate) const;
  void learn_from_poor_batch(const Workshop& workshop, const Position& position, const Plan& plan);
  bool measure_members(const Workshop& workshop, const Position& position, const Plan& plan);
  void spare(const Workshop& workshop, size_t finder, const std::vector<uint64_t>& keys, const Snapshot& module);
  void narrow(const Position& position, size_t finder, const std::vector<uint64_t>& keys);
  void follow_up(const Workshop& workshop, const Position& position, const Proposal& failed);
  std::optional<Proposal> retry_without_sweep(const Workshop& workshop, const Position& position,
                                              const Proposal& failed) const;

  Planner planner_;
  std::optional<Proposal> retry_;
  std::vector<Record> records_;
  Pile pile_;
  std::vector<uint64_t> spared_when_tested_;
  std::vector<uint64_t> proposed_keys_;  // Of the last proposal's own batch.
  size_t suspected_finder_ = 0;
  std::vector<uint64_t> suspected_keys_;  // Sorted. The batch that has just failed.
};

}  // namespace spvshrink::reduce
