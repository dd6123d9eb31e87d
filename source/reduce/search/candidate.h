#pragma once

#include "reduce/opportunity.h"

namespace spvshrink::reduce {

enum class Sweep : uint8_t {
  Full,     // Also joins blocks and removes whatever the edits left unused.
  OnlyNew,  // Leaves every old instruction that the edits did not remove.
};

// Finishes a draft. `is_protected` tells by its serial an instruction that the sweep must leave.
ir::Module build_candidate(Draft& draft, Sweep sweep, const std::function<bool(uint32_t)>& is_protected);

}  // namespace spvshrink::reduce
