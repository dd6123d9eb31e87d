#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "transform/placeholder.h"

namespace spvshrink::transform {

// Why the OpFunctionCall cannot be replaced by its callee's body, or empty if it can.
std::string_view why_not_inlined(const ir::Context& context, ir::Index call);

inline bool can_inline(const ir::Context& context, ir::Index call) { return why_not_inlined(context, call).empty(); }

// Inlines the calls, in every copy that is made of the functions that hold them, so a whole chain collapses in time
// linear in the output. A callee that nothing refers to afterwards is removed. Call it once per editor.
//
// Returns the calls that stay: those that cannot be inlined, and those that would take the module past the nesting
// limit or grow it by more than a million instructions.
std::vector<ir::Index> inline_calls(ir::Editor& editor, std::span<const ir::Index> calls,
                                    Placeholder missing = Placeholder::Undef);

// Every OpFunctionCall. Give them to `inline_calls` to inline everything.
std::vector<ir::Index> all_calls(const ir::Context& context);

}  // namespace spvshrink::transform
