#pragma once

#include "ir/instruction.h"

namespace spvshrink::ir {

// Newer than the oldest SPIRV-Headers that we build with.
constexpr Op kOpUntypedVariable{4418};
constexpr Op kOpExtInstWithForwardRefs{4433};
constexpr spv::ExecutionMode kMaximallyReconverges{6023};

// The parts of a module before its functions, in order.
enum class Section : uint8_t { Capabilities, Settings, Debug, Annotations, Declarations };

Section section_of(Op opcode);

bool is_terminator(Op opcode);
// OpBranch, OpBranchConditional or OpSwitch.
bool is_branch(Op opcode);
// OpSelectionMerge or OpLoopMerge.
bool is_merge(Op opcode);
// OpLine or OpNoLine.
bool is_line(Op opcode);
bool is_ext_inst(Op opcode);
bool is_variable(Op opcode);
// A name or decoration of the id in its first operand.
bool describes_first_operand(Op opcode);
// A name or decoration of the struct member in its first two operands.
bool describes_member(Op opcode);
// A constant that cannot be specialized.
bool is_fixed_constant(Op opcode);
bool is_spec_constant(Op opcode);
inline bool is_constant(Op opcode) { return is_fixed_constant(opcode) || is_spec_constant(opcode); }
// OpAccessChain or OpInBoundsAccessChain: a base, then one index per level.
bool is_access_chain(Op opcode);
// Gives a pointer into the object that its first operand points to, or a copy of that operand.
bool derives_pointer(Op opcode);
bool is_atomic(Op opcode);
// Computes its result from its operands alone: no memory, no other invocation, no side effect.
bool is_arithmetic(Op opcode);
// Reads memory, an image or neighbouring invocations, and changes nothing.
bool is_read(Op opcode);

// The first operand of a branch that can be a label. Every id from there on is one.
inline size_t first_target_operand(const Instruction& branch) { return branch.is(Op::OpBranch) ? 0 : 1; }

// The first operand of an OpEntryPoint that lists its interface.
size_t first_interface_operand(const Instruction& entry_point);

}  // namespace spvshrink::ir
