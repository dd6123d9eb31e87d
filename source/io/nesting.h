#pragma once

#include "ir/module.h"

namespace spvshrink::io {

// The specification's limit for control flow. We hold types to it too.
constexpr uint32_t kMaxNesting = 1023;

// Refuses deeper nesting in one pass; the validator would take minutes over it, or overflow its stack.
Status check_nesting(const ir::Module& module);

}  // namespace spvshrink::io
