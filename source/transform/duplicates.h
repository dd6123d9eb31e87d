#pragma once

#include <functional>

#include "ir/editor.h"

namespace spvshrink::transform {

// The undecorated types, constants and undefs that say the same as an earlier one.
std::vector<ir::Index> repeated_declarations(const ir::Context& context);

// Replaces each duplicate that `wanted` accepts by the first of its kind. Types that the specification does not let
// repeat are always merged, also where they only become duplicates on the way.
void merge_duplicates(ir::Editor& editor, const std::function<bool(ir::Index)>& wanted);

}  // namespace spvshrink::transform
