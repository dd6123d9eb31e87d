#pragma once

#include "exec/reference/pipeline.h"

namespace spvshrink::exec::reference {

// The workgroups of a compute shader, one after the other.
std::unique_ptr<Pipeline> compute_pipeline(const Shader& shader, const Inputs& inputs);

}  // namespace spvshrink::exec::reference
