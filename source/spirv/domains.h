#pragma once

#include <initializer_list>
#include <span>

#include "spirv/scalar.h"
#include "spirv/traits.h"

// An arithmetic operation's domain is the operands for which it has a result. This is one table of rules for all. The
// guard against undefined behaviour (exec/definedness) asks it about ranges, the reference interpreter (exec/reference)
// about single numbers, and the generator reads from it what an operand must be made to be.
namespace spvshrink::spirv {

// An opcode, or a GLSL.std.450 instruction's number plus `kGlsl`.
using Operation = uint32_t;
constexpr Operation kGlsl = 1U << 16;
constexpr Operation code(spv::Op opcode) { return static_cast<Operation>(opcode); }
constexpr Operation code(GLSLstd450 function) { return kGlsl + function; }

inline Traits traits_of(Operation operation) {
  return operation < kGlsl ? traits_of(static_cast<spv::Op>(operation))
                           : traits_of(ExtendedSet::Glsl, operation - kGlsl);
}

// What is asked of an operand x, and of the one after it, y. The width is the result's.
enum class Need : uint8_t {
  NotZero,
  NotNegative,
  Positive,
  AtLeastOne,
  WithinOne,  // -1 <= x <= 1
  InsideOne,  // -1 < x < 1
  Finite,
  BelowWidth,
  FitsUnsigned,  // Once its fraction is cut off.
  FitsSigned,
  SomeComponent,  // Of the vector x, the square of one component is a normal number.
  Unstated,       // No bounds can show it.

  // From here on y counts too.
  AtMostNext,
  BelowNext,
  SumWithinWidth,
  EitherNotZero,
  EitherPositive,
  QuotientFits,  // Not the most negative number and -1.
  ScalesFinite,  // x * 2^y does not overflow, nor does 2^(y - 1). y is a signed integer.
};

// How the bits of an operand are read.
enum class Reading : uint8_t { Unsigned, Signed, Float };

// The least and the most that an operand may be. A long double holds every integer and float exactly.
struct Limits {
  long double low = 0;
  long double high = 0;
};

struct Rule {
  Operation operation;
  Reading reading;
  uint8_t operand;
  Need need;
  Fault fault = Fault::OutsideDomain;

  bool involves_next() const { return need >= Need::AtMostNext; }
  Reading reading_of_next() const { return need == Need::ScalesFinite ? Reading::Signed : reading; }
  // Whether some operands within the limits break it. A NaN breaks only what is unstated.
  bool may_break(Limits x, Limits y, uint32_t width) const;
};

// Empty if the operation takes all operands.
std::span<const Rule> domain_of(Operation operation);

// The first rule that these numbers break, if any. They are the operands of a componentwise operation, in order.
Fault fault_of(Operation operation, std::initializer_list<long double> operands, uint32_t width);

}  // namespace spvshrink::spirv
