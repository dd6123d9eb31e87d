#pragma once

#include <functional>

#include "ir/editor.h"

namespace spvshrink::transform {

// The earlier declaration that says the same as this undecorated type, constant or undef, if any.
ir::Index earlier_duplicate(const ir::Context& context, ir::Index declaration);

// Replaces each duplicate that `wanted` accepts by the first of its kind. Types that the specification does not let
// repeat are always merged, also where they only become duplicates on the way.
void merge_duplicates(ir::Editor& editor, const std::function<bool(ir::Index)>& wanted);

// The module with all duplicates merged.
ir::Module without_duplicates(const ir::Context& context);

}  // namespace spvshrink::transform
