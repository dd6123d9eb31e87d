#pragma once

#include <optional>

#include "ir/context.h"

// Reads scalar constants and literals. No bits are sign-extended.
namespace spvshrink::ir {

// What a vector type is made of, or any other type itself.
Id component_type(const Context& context, Id type);
// The bits in an integer or float type, 1 for the boolean type, and 0 for any other.
uint32_t scalar_width(const Context& context, Id type);
bool is_integer_or_boolean(const Context& context, Id type);
// A float type with no other encoding.
bool is_ieee_float(const Context& context, Id type);

// The number of this width that starts at `operand`.
uint64_t literal_bits(const Instruction& instruction, size_t operand, uint32_t width);
// Of a scalar constant of any type, or the default of one that can be specialized.
uint64_t scalar_bits(const Context& context, const Instruction& constant);

// Of an integer or boolean constant that cannot be specialized.
std::optional<uint64_t> constant_value(const Context& context, Id id);
// Of an IEEE float constant that cannot be specialized.
std::optional<double> constant_real(const Context& context, Id id);

}  // namespace spvshrink::ir
