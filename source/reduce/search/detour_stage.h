#pragma once

#include <unordered_map>

#include "reduce/search/stage.h"

namespace spvshrink::reduce {

// A detour is an edit that may grow the module but lets other things go, such as inlining one of several calls. This
// stage makes one, and the stages before it reduce from there. When they have nothing left, it goes back unless the
// module has ended smaller.
class DetourStage final : public Stage {
 public:
  std::optional<Proposal> propose(const Workshop& workshop, Position& position) override;
  void learn(const Workshop& workshop, Position& position, const Proposal& proposal, Verdict verdict) override;
  // Makes every detour due that was not tried from this very module.
  void start_over(const Snapshot& module);

 private:
  struct Try {
    size_t size;
    uint64_t module;
  };

  bool is_due(uint64_t id, const Snapshot& module) const;

  std::unordered_map<uint64_t, Try> tried_;
};

}  // namespace spvshrink::reduce
