#pragma once

#include "ir/constants.h"
#include "support/float_bits.h"

namespace spvshrink::transform {

inline void set_scalar_bits(ir::Instruction& constant, uint64_t bits) {
  for (ir::Operand& operand : constant.operands) {
    operand.word = static_cast<uint32_t>(bits);
    bits >>= 32;
  }
}

// The number one in an integer or IEEE float type.
inline uint64_t bits_of_one(const ir::Context& context, ir::Id type) {
  return ir::is_ieee_float(context, type) ? float_to_bits(1, ir::scalar_width(context, type)) : 1;
}

}  // namespace spvshrink::transform
