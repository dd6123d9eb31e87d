#pragma once

#include <deque>
#include <unordered_map>

#include "analysis/cfg.h"
#include "transform/placeholder.h"

namespace spvshrink::transform {

// Finds which of a value's definitions reaches a block, adding phis where predecessors really differ. It works on the
// control flow of the editor's context, so change branches first and repair on a new context.
//
// Give all definitions, ask for values, then call `finish`. An id that was handed out may turn out to be a needless
// phi; the editor then replaces its uses.
class SsaRepair {
 public:
  // `type` must be plain (see `is_plain_type`). Where nothing was defined the value is a placeholder.
  SsaRepair(ir::Editor& editor, ir::Id type, Placeholder missing = Placeholder::Undef);

  // The value that leaves `block`.
  void define(ir::BlockId block, ir::Id value);
  ir::Id value_at_start(ir::BlockId block);
  ir::Id value_at_end(ir::BlockId block);

  // Inserts the phis, none of them trivial, and returns their ids.
  std::vector<ir::Id> finish();

 private:
  struct Phi {
    ir::Id id;
    ir::BlockId block;
    std::vector<ir::Id> incoming;  // One per predecessor.
    bool removed = false;
  };

  ir::Id missing_value();
  void complete_phis();
  void remove_trivial_phis();

  ir::Editor& editor_;
  const analysis::Cfg& cfg_;
  const analysis::Dominators& dominators_;
  ir::Id type_;
  Placeholder missing_;
  std::unordered_map<uint32_t, ir::Id> at_end_;
  std::unordered_map<uint32_t, ir::Id> at_start_;
  std::deque<Phi> phis_;
};

}  // namespace spvshrink::transform
