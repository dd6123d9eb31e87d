#pragma once

#include "ir/module.h"

namespace spvshrink::io {

// Refuses control flow and types that nest beyond `ir::kMaxNesting`, in one pass; the validator would take minutes over
// it, or overflow its stack.
Status check_nesting(const ir::Module& module);

}  // namespace spvshrink::io
