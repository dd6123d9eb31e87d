#include "reduce/search/search.h"

#include <array>
#include <cassert>

namespace spvshrink::reduce {

Search::Search(std::shared_ptr<const Snapshot> input, const Workshop& workshop)
    : workshop_(&workshop), position_(std::move(input)), batches_(workshop), last_sweep_(workshop) {
  find_next(Samples);
}

Stage& Search::stage(size_t number) {
  return *std::array<Stage*, Polish + 1>{&samples_, &rewrites_, &batches_, &detours_, &last_sweep_, &polish_}[number];
}

// A batch is sized to pass about half the time, and that is a better guess than what the beliefs say of any one.
double Search::odds() const {
  constexpr double kOddsOfBatch = 0.46;
  return proposer_ == Batches ? kOddsOfBatch : proposal_.chance;
}

bool Search::would_improve() const {
  return proposal_.needs_test && (proposer_ == Polish || proposal_.candidate->size() < position_.best()->size());
}

// A new module gives the earlier stages new work, except that nothing follows the polish.
void Search::advance(Verdict verdict) {
  assert(!done());
  assert(proposal_.needs_test || verdict != Verdict::Failed);
  stage(proposer_).learn(*workshop_, position_, proposal_, verdict);
  find_next(verdict == Verdict::Passed && proposal_.needs_test && proposer_ != Polish ? size_t{Rewrites} : proposer_);
}

void Search::find_next(size_t first_stage) {
  for (proposer_ = first_stage; proposer_ <= Polish && !workshop_->stopped(); ++proposer_) {
    if (std::optional<Proposal> next = stage(proposer_).propose(*workshop_, position_)) {
      assert(next->candidate);
      assert(next->candidate->hash() != position_.module()->hash());
      proposal_ = *std::move(next);
      return;
    }
  }
  proposal_ = {};
}

}  // namespace spvshrink::reduce
