#pragma once

#include "transform/inline/exit_plan.h"
#include "transform/placeholder.h"

namespace spvshrink::transform {

// A copy of a function's blocks that starts with an OpLabel and whose only return is its last instruction, outside all
// constructs. It keeps the function's ids, so it is a pattern to be renamed, not part of the module.
struct SingleExitBody {
  struct Step {
    ir::Instruction instruction;
    ir::Index origin;  // Invalid for what was added.
  };

  std::vector<Step> steps;
};

// The plan must have no obstacle. The editor supplies new ids, types and constants; the function stays as it is.
SingleExitBody single_exit_body(ir::Editor& editor, ir::FunctionId function, const ExitPlan& plan, Placeholder missing);

}  // namespace spvshrink::transform
