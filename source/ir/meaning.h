#pragma once

#include "ir/context.h"

// What one instruction of a module does, judged by its opcode, instruction set, operands and decorations together.
namespace spvshrink::ir {

using spirv::ExtendedSet;

// The set that an OpExtInst belongs to. None for other instructions.
ExtendedSet extended_set(const Context& context, const Instruction& instruction);

// Those of its opcode or extended instruction; none at all if that, a memory or image operand, or a decoration of its
// result is not understood.
spirv::Traits traits_of(const Context& context, const Instruction& instruction);

inline bool is_understood(const Context& context, const Instruction& instruction) {
  return traits_of(context, instruction).has(Trait::Known);
}

bool has_volatile_operand(const Instruction& instruction);

// A line marker or an instruction of a debug information set.
bool is_debug_info(const Context& context, const Instruction& instruction);

// Whether running the instruction can matter when its result is unused. True when unsure.
bool has_side_effects(const Context& context, const Instruction& instruction);

}  // namespace spvshrink::ir
