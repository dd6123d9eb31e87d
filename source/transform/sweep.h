#pragma once

#include <functional>

#include "ir/editor.h"

namespace spvshrink::transform {

// Whether an instruction stays although nothing needs it.
enum class Keep : uint8_t {
  No,
  WithFunction,  // Unless the function that it is in goes.
  Always,        // And so does the function that it is in.
};

// Removes every function, declaration and side-effect-free instruction that the entry points do not need, and what
// described them. Names, decorations and debug information keep no code or variable alive.
void sweep(ir::Editor& editor, const std::function<Keep(ir::Index)>& keep);

// The sweep that preserves meaning. The stage interface, exports, the WorkgroupSize constant and volatile loads stay,
// and so does whatever has one of the decorations `kept`.
void sweep_preserving_meaning(ir::Editor& editor, std::span<const spv::Decoration> kept = {});

// Whether the sweep may take the instruction (or, for an OpFunction, the function), and nothing needs it now.
bool is_unused(const ir::Context& context, ir::Index index);

}  // namespace spvshrink::transform
