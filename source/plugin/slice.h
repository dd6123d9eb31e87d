#pragma once

#include <span>
#include <vector>

#include "ir/context.h"

namespace spvshrink::plugin {

struct SliceKind {
  bool dependents = false;
  bool with_control = true;
};

// A slice as plugins and the library's users see it: positions of instructions in module order, with none of the
// dependency graph's own nodes. Roots out of range are ignored.
std::vector<uint32_t> slice_positions(const ir::Context& context, std::span<const uint32_t> roots, SliceKind kind);

}  // namespace spvshrink::plugin
