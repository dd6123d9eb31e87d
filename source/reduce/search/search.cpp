#include "reduce/search/search.h"

#include <array>
#include <cassert>
#include <utility>

namespace spvshrink::reduce {

Search::Search(std::shared_ptr<const Snapshot> input, const Workshop& workshop)
    : workshop_(&workshop),
      position_(std::move(input), &workshop.hints()),
      batches_(workshop),
      last_sweep_(workshop),
      started_on_(position_.module()->hash()) {
  find_next(Samples);
}

Stage& Search::stage(size_t number) {
  return *std::array<Stage*, Polish + 1>{&samples_, &rewrites_,   &shortcuts_, &batches_,
                                         &detours_, &last_sweep_, &polish_}[number];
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
  if (is_foregone_) {
    is_foregone_ = false;
    proposal_.needs_test = true;
    if (verdict == Verdict::Passed) verdict = Verdict::Failed;
  }
  stage(proposer_).learn(*workshop_, position_, proposal_, verdict);
  // The validator has no reason to refuse the other finders.
  if (verdict == Verdict::Refused && !workshop_->finder(proposal_.finder).asks_validator) position_.note_refusal();
  const bool has_moved = verdict == Verdict::Passed && proposal_.needs_test;
  const bool gives_up_detour = proposer_ == Batches && position_.is_detour_stalled();
  // The batches are interrupted, and may hold edits of a module that is then gone.
  if (gives_up_detour || (has_moved && proposer_ == Shortcuts)) batches_ = BatchStage(*workshop_);
  if (gives_up_detour) return find_next(Detours);
  if (has_moved && proposer_ != Polish) return find_next(Rewrites);
  find_next(verdict == Verdict::Refused && proposer_ == Batches ? size_t{Shortcuts} : proposer_);
}

// What the stages have learnt on larger modules may keep them from an edit that a new search would make. So they begin
// anew on the result, until that changes nothing.
void Search::start_over() {
  constexpr size_t kDoubts = 2;
  started_on_ = position_.module()->hash();
  has_started_over_ = true;
  doubts_left_ = kDoubts;
  position_.forget();
  samples_ = {};
  rewrites_ = {};
  shortcuts_ = {};
  batches_ = BatchStage(*workshop_);
  detours_.start_over(*position_.module());
}

// The last sweep has been through this module, so most of what a new search asks is already answered. That one
// substitute stands for all is the weakest of its inferences, so a few of those are put to the test.
Search::Inference Search::infer(const Proposal& proposal) const {
  if (!has_started_over_ || !proposal.needs_test || position_.module()->hash() != started_on_) return Inference::None;
  if (proposer_ != Samples && proposer_ != Batches) return Inference::None;
  const Proposal staked = proposal.stake ? proposal : position_.propose(proposal.finder, proposal.candidate);
  if (is_cosmetic(*position_.module(), *proposal.candidate) ||
      position_.has_seen_less_fail(*staked.stake, Position::Witness::AnyRemoval))
    return Inference::Sure;
  return position_.has_seen_less_fail(*staked.stake, Position::Witness::AnyEdit) ? Inference::Doubtful
                                                                                 : Inference::None;
}

void Search::find_next(size_t first_stage) {
  for (proposer_ = first_stage; proposer_ <= Polish && !workshop_->stopped(); ++proposer_) {
    if (proposer_ == Polish && first_stage != Polish && started_on_ != position_.module()->hash()) {
      start_over();
      proposer_ = Samples;
    }
    if (std::optional<Proposal> next = stage(proposer_).propose(*workshop_, position_)) {
      assert(next->candidate);
      assert(next->candidate->hash() != position_.module()->hash());
      proposal_ = *std::move(next);
      const Inference inference = infer(proposal_);
      const bool doubts = inference == Inference::Doubtful && doubts_left_ > 0;
      if (doubts) --doubts_left_;
      is_foregone_ = inference != Inference::None && !doubts;
      if (is_foregone_) proposal_.needs_test = false;
      return;
    }
  }
  proposal_ = {};
}

}  // namespace spvshrink::reduce
