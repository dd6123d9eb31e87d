#pragma once

#include "reduce/search/batch_stage.h"
#include "reduce/search/detour_stage.h"
#include "reduce/search/polish_stage.h"
#include "reduce/search/rewrite_stage.h"
#include "reduce/search/sample_stage.h"
#include "reduce/search/shortcut_stage.h"
#include "reduce/search/sweep_stage.h"

namespace spvshrink::reduce {

// Decides what to try next, by asking its stages in order. It is a value that depends on nothing but the verdicts that
// it was given, so a copy can be told any verdict ahead of time, and the result is the same however many tests run at
// once.
class Search {
 public:
  // The workshop must outlive every copy. Once that is stopped, the search may end early.
  Search(std::shared_ptr<const Snapshot> input, const Workshop& workshop);

  bool done() const { return !proposal_.candidate; }
  const Proposal& proposal() const { return proposal_; }
  // The chance that the candidate passes the test.
  double odds() const;
  // Whether the candidate, if it passes, is the best module so far.
  bool would_improve() const;

  // Takes the verdict on the proposal and works out the next one.
  void advance(Verdict verdict);

 private:
  // In the order of preference: a later stage runs only while the earlier ones have nothing to try.
  enum StageNumber : uint8_t { Samples, Rewrites, Shortcuts, Batches, Detours, LastSweep, Polish };

  // How firmly earlier failures say that a proposal fails too.
  enum class Inference : uint8_t { None, Doubtful, Sure };

  Stage& stage(size_t number);
  void find_next(size_t first_stage);
  void start_over();
  Inference infer(const Proposal& proposal) const;

  const Workshop* workshop_;
  Position position_;
  SampleStage samples_;
  RewriteStage rewrites_;
  ShortcutStage shortcuts_;
  BatchStage batches_;
  DetourStage detours_;
  SweepStage last_sweep_;
  PolishStage polish_;
  uint64_t started_on_;  // The hash of the module that the stages were last new on.
  bool has_started_over_ = false;
  size_t doubts_left_ = 0;    // How many more doubtful inferences are tested.
  bool is_foregone_ = false;  // The proposal is only screened, and if it is not refused it fails.
  size_t proposer_ = Samples;
  Proposal proposal_;
};

}  // namespace spvshrink::reduce
