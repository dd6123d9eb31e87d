#pragma once

#include <optional>
#include <unordered_map>

#include "analysis/control/cfg.h"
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

  // Inserts the phis, none of them trivial.
  void finish();

 private:
  // An id, or else one of the phis. With neither, nothing was defined.
  struct Value {
    ir::Id id = ir::Id::None;
    int phi = -1;
    bool operator==(const Value&) const = default;
  };
  struct Phi {
    ir::BlockId block;
    ir::Id id = ir::Id::None;     // Given out late, since most phis turn out to be trivial.
    std::vector<Value> incoming;  // One per reachable predecessor.
    std::vector<int> users;
    std::optional<Value> replacement;
  };

  Value look_up(ir::BlockId block);
  Value canonical(Value value);
  ir::Id id_of(Value value);
  std::optional<Value> only_input(int phi);
  void remove_trivial_phis(size_t first);

  ir::Editor& editor_;
  const analysis::Cfg& cfg_;
  const analysis::Dominators& dominators_;
  ir::Id type_;
  Placeholder missing_;
  ir::Id missing_id_ = ir::Id::None;
  std::unordered_map<uint32_t, ir::Id> at_end_;
  std::unordered_map<uint32_t, Value> at_start_;
  std::unordered_map<ir::Id, int> phi_with_id_;
  std::vector<Phi> phis_;
};

}  // namespace spvshrink::transform
