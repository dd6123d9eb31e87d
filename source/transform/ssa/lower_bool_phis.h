#pragma once

#include <span>
#include <vector>

#include "ir/editor.h"

namespace spvshrink::transform {

// Whether the instruction is a phi of a boolean or of a vector of them.
bool is_bool_phi(const ir::Context& context, ir::Index index);

// Whether a back end must merge the boolean phi's value from different sets of invocations: it stands at a divergent
// join, or heads a loop with a divergent exit and either differs among invocations or is used after the loop.
bool merges_lane_masks(const ir::Context& context, ir::Index phi);

enum class PhiLowering : uint8_t {
  Folded,  // Its inputs all came to one value.
  Logic,   // It became a selection by the branch's condition.
  Uint,    // It became a phi of 0 or ~0.
};

// Replaces boolean phis of reachable blocks, and says for each in turn by what.
std::vector<PhiLowering> lower_bool_phis(ir::Editor& editor, std::span<const ir::Index> phis);

}  // namespace spvshrink::transform
