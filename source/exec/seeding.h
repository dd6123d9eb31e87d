#pragma once

#include "exec/outcome.h"

namespace spvshrink::exec {

// The memories and push constants that a run of the shader starts from, which an executor completes by filling each
// `after`. What the inputs do not give depends only on the seed, the slot and each number's offset and type.
Outcome initial_state(const Shader& shader, const Inputs& inputs);

}  // namespace spvshrink::exec
