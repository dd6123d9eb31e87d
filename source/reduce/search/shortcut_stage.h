#pragma once

#include <vector>

#include "reduce/search/stage.h"

namespace spvshrink::reduce {

// For a long computation of which the guard against undefined behaviour (`Options::admit`) lets no part change, but
// lets all go. One edit does that: an earlier value takes the place of a late one, and all that led to the late one is
// swept. The beliefs would come to it last, since it loses nearly everything.
class ShortcutStage final : public Stage {
 public:
  std::optional<Proposal> propose(const Workshop& workshop, Position& position) override;
  void learn(const Workshop& workshop, Position& position, const Proposal& proposal, Verdict verdict) override;

 private:
  struct Shortcut {
    size_t finder;
    uint64_t key;
  };

  void list_shortcuts(const Workshop& workshop, const Snapshot& module);

  size_t listed_at_size_ = SIZE_MAX;
  uint32_t tried_ = 0;             // The serial of the value that was last replaced.
  std::vector<Shortcut> untried_;  // The next is last.
};

}  // namespace spvshrink::reduce
