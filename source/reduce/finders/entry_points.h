#pragma once

#include "reduce/opportunity.h"

namespace spvshrink::reduce {

// Only a library may have no entry point.
size_t fewest_entry_points(const ir::Context& context);

// Removes these OpEntryPoints with their modes, except for one that the module cannot do without.
void remove_entry_points(Draft& draft, std::span<const ir::Index> unwanted);

}  // namespace spvshrink::reduce
