#pragma once

#include "exec/fields.h"
#include "exec/reference/numbers/value.h"

// Between the channels of a texel and the numbers of a shader, which have 32 bits unless the channel has 64.
namespace spvshrink::exec::reference {

// What a shader reads from these bits.
Value channel_value(uint64_t bits, const Field& channel);
// What it reads back after writing `written`. `writer` is blamed for an integer that does not fit.
Value stored_value(const Value& written, const Field& channel, ir::Index writer);
// The bits behind such a value, in the nominal execution.
uint64_t stored_bits(const Value& stored, const Field& channel);

}  // namespace spvshrink::exec::reference
