#pragma once

#include "reduce/search/stage.h"

namespace spvshrink::reduce {

// Normalizes the result without growing it: all the polishing finders in one candidate, and if that fails, each alone.
class PolishStage final : public Stage {
 public:
  std::optional<Proposal> propose(const Workshop& workshop, Position& position) override;
  void learn(const Workshop& workshop, Position& position, const Proposal& proposal, Verdict verdict) override;

 private:
  bool tried_together_ = false;
  size_t next_finder_ = 0;
};

}  // namespace spvshrink::reduce
