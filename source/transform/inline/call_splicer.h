#pragma once

#include "transform/inline/exit_plan.h"
#include "transform/placeholder.h"

namespace spvshrink::transform {

struct InliningChoice {
  std::vector<bool> inlined;  // By instruction: the calls to replace, all of which can be inlined.
  std::vector<bool> stays;    // By function. The caller removes the others, so their first copy takes over their ids.
};

// The copying behind `inline_calls`: replaces the chosen calls in the functions that stay by their callees' bodies.
void splice_calls(ir::Editor& editor, const InliningChoice& choice, Placeholder missing);

}  // namespace spvshrink::transform
