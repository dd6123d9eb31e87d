#include "ir/constants.h"

#include "spirv/scalar.h"
#include "support/float_bits.h"

namespace spvshrink::ir {

Id component_type(const Context& context, Id type) {
  return context.definition(type).is(Op::OpTypeVector) ? VectorType(context.definition(type)).element() : type;
}

uint32_t scalar_width(const Context& context, Id type) {
  const Instruction& scalar = context.definition(type);
  if (scalar.is(Op::OpTypeBool)) return 1;
  return scalar.is(Op::OpTypeInt) || scalar.is(Op::OpTypeFloat) ? NumberType(scalar).width() : 0;
}

bool is_integer_or_boolean(const Context& context, Id type) {
  return context.definition(type).is(Op::OpTypeInt) || context.definition(type).is(Op::OpTypeBool);
}

bool is_ieee_float(const Context& context, Id type) {
  return context.definition(type).is(Op::OpTypeFloat) && context.definition(type).size() == 1;
}

uint64_t literal_bits(const Instruction& instruction, size_t operand, uint32_t width) {
  return spirv::low_bits(uint64_t{instruction.word(operand + 1)} << 32 | instruction.word(operand), width);
}

uint64_t scalar_bits(const Context& context, const Instruction& constant) {
  if (constant.is(Op::OpConstantTrue) || constant.is(Op::OpSpecConstantTrue)) return 1;
  return literal_bits(constant, 0, scalar_width(context, constant.type));
}

std::optional<uint64_t> constant_value(const Context& context, Id id) {
  const Instruction& constant = context.definition(id);
  if (!is_fixed_constant(constant.opcode) || !is_integer_or_boolean(context, constant.type)) return std::nullopt;
  return scalar_bits(context, constant);
}

std::optional<double> constant_real(const Context& context, Id id) {
  const Instruction& constant = context.definition(id);
  if (!is_fixed_constant(constant.opcode) || !is_ieee_float(context, constant.type)) return std::nullopt;
  return float_from_bits(scalar_bits(context, constant), scalar_width(context, constant.type));
}

}  // namespace spvshrink::ir
