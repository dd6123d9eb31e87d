#pragma once

#include <unordered_map>

#include "analysis/loops/linear.h"
#include "analysis/memory/local_variables.h"

namespace spvshrink::analysis {

// The scalar integers of structured functions as linear expressions, the same for SSA values and local variables.
class LinearValues {
 public:
  explicit LinearValues(const ir::Context& context);

  // What is not linear in anything else is its own symbol.
  Linear of(ir::Id value) const;
  // What a tracked variable holds just before `place`, unless that depends on the path taken.
  std::optional<Linear> of_variable(ir::Id variable, ir::Index place) const;

 private:
  std::optional<Linear> evaluate(ir::Index index) const;

  const ir::Context& context_;
  const LocalVariables& variables_;
  std::unordered_map<ir::Id, Linear> values_;
};

// The number of bits in a scalar integer type, or 0 for any other type.
uint32_t integer_width(const ir::Context& context, ir::Id type);

}  // namespace spvshrink::analysis
