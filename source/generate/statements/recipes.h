#pragma once

#include <vector>

#include "generate/core/grammar.h"

namespace spvshrink::generate {

// What an operation does to floats, as far as that keeps its result decided.
enum class Growth : uint8_t {
  Smooth,  // Its result is rounded, and its precision is known only for small operands.
  Same,    // It gives one of its operands, or its negative.
  Sum,
  Product,
  Quotient,  // Its result is rounded.
  Steps,     // It jumps, so its operands must be exact. So is its result.
  Jumps,     // The same, but its result is not.
  ToBits,    // The sign of a zero would show.
  FromBits,  // Some bits would be no number.
  Unknown,   // Vulkan promises no precision.
};

// A recipe gives the types of a pure operation, as "RESULT = OPERAND...". Each is a letter for its scalars:
//
//   n  the operation's integer type       u  that type, unsigned      i  that type, of either signedness
//   x  any integer                        z  any unsigned integer     y  an integer of another width
//   w  an integer of 32 bits              b  a boolean
//   f  the operation's float type         g  a float of another width
//
// Alone it has the operation's number of components. Otherwise a digit follows, or one of r, c and k, which each stand
// for a number from 2 to 4. Two of those make a matrix: rows, then columns. "A+B" is a struct, and "*A" a pointer.
struct Recipe {
  const Form* form;
  std::vector<std::string_view> results;
  std::vector<std::string_view> operands;
  bool is_for_floats = false;
  uint32_t widths = 0;  // Those of the operation's type, added up.
  Growth growth = Growth::Smooth;
};

// For every componentwise instruction of the table of traits, and for the other pure ones that recipes.cpp lists.
const std::vector<Recipe>& all_recipes();

}  // namespace spvshrink::generate
