#pragma once

#include "ir/instruction.h"

// Opcodes by how they involve other invocations and textures.
namespace spvshrink::analysis {

// Combines or exchanges values within a subgroup or workgroup, and touches no memory.
bool is_subgroup_operation(ir::Op opcode);
// A derivative, or an image instruction that takes one to choose its level of detail.
bool takes_derivative(ir::Op opcode);
// Samples, gathers or fetches from a texture. The coordinates are operand 1.
bool reads_texture(ir::Op opcode);

}  // namespace spvshrink::analysis
