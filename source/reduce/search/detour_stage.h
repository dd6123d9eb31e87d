#pragma once

#include <unordered_map>

#include "reduce/search/stage.h"

namespace spvshrink::reduce {

// Makes a move that may grow the module. The stages before it then reduce from there, and when they have nothing left,
// it goes back unless the module has ended smaller.
class DetourStage final : public Stage {
 public:
  std::optional<Proposal> propose(const Workshop& workshop, Position& position) override;
  void learn(const Workshop& workshop, Position& position, const Proposal& proposal, Verdict verdict) override;

 private:
  bool is_due(uint64_t id, size_t size);

  std::unordered_map<uint64_t, size_t> tried_at_size_;
};

}  // namespace spvshrink::reduce
