#pragma once

#include <unordered_map>

#include "reduce/search/stage.h"

namespace spvshrink::reduce {

// Applies all opportunities of a finder that keeps the meaning, such as the promotion of variables. That loses so many
// facts that the beliefs would never try it, yet a compiler that makes the same edits fails on both forms alike.
class RewriteStage final : public Stage {
 public:
  std::optional<Proposal> propose(const Workshop& workshop, Position& position) override;
  void learn(const Workshop& workshop, Position& position, const Proposal& proposal, Verdict verdict) override;

 private:
  std::unordered_map<size_t, size_t> tried_at_size_;  // By finder.
};

}  // namespace spvshrink::reduce
