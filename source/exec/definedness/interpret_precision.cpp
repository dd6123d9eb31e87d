#include <algorithm>

#include "exec/definedness/interpreter.h"
#include "ir/queries.h"

namespace spvshrink::definedness {

// RelaxedPrecision lets a device work in 16 bits or more. An integer that does not fit in them may become anything.
Cell Interpreter::relaxed(Cell scalar, ir::Id type) {
  const ir::Instruction& number = context_.definition(ir::component_type(context_, type));
  const uint32_t width = ir::scalar_width(context_, number.result);
  const bool is_in_aggregate = width == 0;
  if (width != 32 && !is_in_aggregate) return scalar;
  scalar.reals = rounded_outward(scalar.reals, kRelaxedWidth);
  if (number.is(ir::Op::OpTypeFloat)) return scalar;

  const bool is_signed = is_in_aggregate || ir::NumberType(number).is_signed();
  const Bounds room{is_signed && !is_in_aggregate ? INT16_MIN : 0, is_signed ? INT16_MAX : UINT16_MAX};
  const Bounds bounds = scalar.range.at_width(scalar.range.width() == 0 ? 32 : scalar.range.width()).bounds(is_signed);
  if (scalar.range.width() == 1 || (room.contains(bounds.low) && room.contains(bounds.high))) return scalar;
  scalar.range = {};
  scalar.identity = joiner_.fresh_identity();
  scalar.history = mix(scalar.history, kRelaxedWidth);
  return scalar;
}

}  // namespace spvshrink::definedness
