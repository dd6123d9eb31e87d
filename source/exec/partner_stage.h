#pragma once

#include "exec/job.h"

namespace spvshrink::exec {

// Makes a vertex, tessellation or fragment shader to stand between two others, either of which may be null. It uses all
// that `previous` writes and gives `next` values that are not constant, so a driver that links the stages can fold
// nothing away.
ir::Module make_partner_stage(Model stage, const Shader* previous, const Shader* next);

// The number of control points that a tessellation shader can take.
uint32_t control_points_for(const Shader& shader);

}  // namespace spvshrink::exec
