#pragma once

#include <span>
#include <string_view>

#include "transform/placeholder.h"

namespace spvshrink::transform {

// Why the variable cannot become SSA values, or empty if it can. It must belong to a function, or be Private and used
// only by an entry point's function that nothing calls, and be only loaded and stored, whole or at constant indices.
// Pointers, images and samplers allow no phi, so each load of one must have a single store that reaches it.
std::string_view why_not_promoted(const ir::Context& context, ir::Index variable);

inline bool can_promote(const ir::Context& context, ir::Index variable) {
  return why_not_promoted(context, variable).empty();
}

// Replaces the variables, with their loads and stores, by values and phis. Those that cannot be promoted are skipped.
// A load of what was never stored gives a placeholder.
void promote_variables(ir::Editor& editor, std::span<const ir::Index> variables,
                       Placeholder missing = Placeholder::Undef);

}  // namespace spvshrink::transform
