#pragma once

#include <string_view>

#include "ir/context.h"

namespace spvshrink::transform {

// What in a loop's control flow or instructions rules out splitting it, whatever its dependences. Empty if nothing
// does.
std::string_view obstacle_to_splitting(const ir::Context& context, ir::BlockId header);

}  // namespace spvshrink::transform
