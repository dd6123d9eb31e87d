#pragma once

#include "generate/core/writer.h"

namespace spvshrink::generate {

// Makes the operands meet every rule of the operation's domain, whatever the data. A constant that breaks one is drawn
// again, so that the operation still has a constant; anything else gets a mask, a select or a clamp. `width` is the
// result's. That added code is the operand's guard. It bounds one operand by itself, so that exec/definedness can
// follow it, and a reduction may then change what feeds it.
void guard_operands(Writer& w, spirv::Operation operation, uint32_t width, std::vector<Value>& operands);

// Exact floats of which none is zero.
Value away_from_zero(Writer& w, const Value& x);

}  // namespace spvshrink::generate
