#pragma once

#include "ir/editor.h"

namespace spvshrink::transform {

enum class IndexCure : uint8_t {
  Zero,  // Adds no code.
  Copy,  // Indexes by a copy of the constant, which keeps the meaning.
};

// An edit of `before` can put a negative constant where a computed index stood. That is invalid even in code that never
// runs, such as `if (i >= 0) a[i] = 0`.
ir::Module without_new_negative_indices(const ir::Context& before, ir::Module module, IndexCure cure);

}  // namespace spvshrink::transform
