#pragma once

#include <functional>

#include "ir/editor.h"

namespace spvshrink::transform {

// Growing a merge block or continue target backwards changes where invocations are known to meet again.
enum class Reconvergence : uint8_t {
  Preserve,  // Declines that in a module that can observe it.
  Ignore,
};

// The successor that `block` can be joined with, if any.
ir::BlockId mergeable_successor(const ir::Context& context, ir::BlockId block, Reconvergence reconvergence);

// Joins each block that `wanted` accepts to its only predecessor, where that is possible. Returns how many it joined.
size_t merge_blocks(ir::Editor& editor, Reconvergence reconvergence,
                    const std::function<bool(ir::BlockId successor)>& wanted = nullptr);

}  // namespace spvshrink::transform
