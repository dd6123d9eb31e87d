#pragma once

#include "exec/job.h"
#include "reflect/varyings.h"

namespace spvshrink::exec {

// Makes a vertex, tessellation, mesh or fragment shader to stand between two others, either of which may be null. It
// uses all the varyings that `previous` writes and gives `next` values that are not constant, so a driver that links
// the stages can fold nothing away. A task or ray generation shader needs `next`.
ir::Module make_partner_stage(Model stage, const Shader* previous, const Shader* next);

// The variable that a task shader hands to its mesh shader, if it has one.
ir::Id task_payload_of(const Shader& shader);

// The format of a vertex attribute that fills an input.
TexelFormat attribute_format(const reflect::Leaf& input);

// The number of control points that a tessellation shader can take.
uint32_t control_points_for(const Shader& shader);

}  // namespace spvshrink::exec
