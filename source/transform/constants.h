#pragma once

#include "ir/context.h"

namespace spvshrink::transform {

// The bits of an OpConstant or OpSpecConstant.
inline uint64_t scalar_bits(const ir::Instruction& constant) {
  return uint64_t{constant.word(1)} << 32 | constant.word(0);
}

inline void set_scalar_bits(ir::Instruction& constant, uint64_t bits) {
  for (ir::Operand& operand : constant.operands) {
    operand.word = static_cast<uint32_t>(bits);
    bits >>= 32;
  }
}

// The number one in an integer or IEEE float type.
inline uint64_t bits_of_one(const ir::Context& context, ir::Id type) {
  const ir::Instruction& scalar = context.definition(type);
  if (!scalar.is(ir::Op::OpTypeFloat) || scalar.word(0) < 16) return 1;
  if (scalar.word(0) == 16) return 0x3C00;
  return scalar.word(0) == 32 ? 0x3F800000 : 0x3FF0000000000000;
}

}  // namespace spvshrink::transform
