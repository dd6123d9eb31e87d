#pragma once

#include <unordered_map>

#include "analysis/control/cfg.h"
#include "reduce/opportunity.h"

// What the finders that put one value in the place of another share.
namespace spvshrink::reduce {

// Removes the instruction and gives its uses `value`.
Opportunity substitution(const ir::Context& context, ir::Index index, ir::Id value, uint8_t tier = 0);

// Puts the declaration `to` in the place of `from`. False if the draft's earlier edits rule that out.
bool substitute_declaration(Draft& draft, ir::Index from, ir::Index to);

// For each type, the values that are offered as substitutes. A few per place keep the finders linear.
class Substitutes {
 public:
  explicit Substitutes(const ir::Context& context);

  // The module's first fixed constant of the type, if any.
  ir::Id constant(ir::Id type) const;
  // The first and the latest value of the instruction's type that dominate it, if they are close at hand. For a pointer
  // only variables count, since some uses demand one.
  std::vector<ir::Id> earlier_values(ir::Index index) const;

 private:
  const ir::Context& context_;
  std::unordered_map<ir::Id, ir::Id> constants_;
  std::vector<std::pair<ir::Id, ir::Id>> earlier_;
};

}  // namespace spvshrink::reduce
