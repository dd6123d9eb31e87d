#pragma once

#include "reduce/search/stage.h"

namespace spvshrink::reduce {

// Builds every opportunity alone, with and without the clean-up, until it has been through all on one module. Whatever
// the beliefs say, an edit that saves an instruction or a word is tested. The exception is one that loses all the
// facts that a failed edit lost on this very module. For a removal that saves an instruction, the failed edit must have
// been a removal too.
class SweepStage final : public Stage {
 public:
  explicit SweepStage(const Workshop& workshop);

  std::optional<Proposal> propose(const Workshop& workshop, Position& position) override;
  void learn(const Workshop& workshop, Position& position, const Proposal& proposal, Verdict verdict) override;

 private:
  // How far one finder has got. After a success it goes on where it was, and comes round to the start.
  struct Turn {
    size_t finder = 0;
    bool saves_instructions = true;  // Which of its edits the turn is for.
    uint64_t module = 0;
    size_t next = 0;  // Each opportunity has two steps.
    size_t steps_left = 0;
    size_t doubts_left = 0;
  };

  static std::optional<Proposal> take_turn(const Workshop& workshop, const Position& position, Turn& turn);
  static std::optional<Proposal> try_single(const Workshop& workshop, const Position& position, Turn& turn,
                                            const Opportunity& opportunity, Sweep sweep);

  std::vector<Turn> turns_;
  size_t current_ = 0;
};

}  // namespace spvshrink::reduce
