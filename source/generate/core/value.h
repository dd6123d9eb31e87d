#pragma once

#include <array>
#include <optional>

#include "generate/core/types.h"

namespace spvshrink::generate {

// An estimate of the floats in a value, on seeded data. It only keeps results decided, which means that every
// correct device gives them. Freedom from undefined behaviour never rests on it.
struct Spread {
  double most = 0;   // Their magnitude.
  double grain = 1;  // They are exact multiples of this, or 0 if they may have been rounded.

  bool fits(const Spread& limit) const { return most <= limit.most && grain >= limit.grain; }
  Spread with(const Spread& other) const { return {std::max(most, other.most), std::min(grain, other.grain)}; }
};

// What inputs hold.
constexpr Spread kSeeded = {8, 0x1p-4};
// What memory, parameters and the phis of loops hold.
constexpr Spread kPlain = {16, 0x1p-4};
constexpr Spread kAnySpread = {1e6, 0};
// What is put out, but not computed with.
constexpr Spread kSpent = {1e30, 0};

struct Value {
  Id id = Id::None;
  const Type* type = nullptr;
  Spread spread;
  bool is_constant = false;                     // Or a specialization constant.
  std::optional<std::array<uint64_t, 4>> bits;  // Of a scalar or vector that is fixed.
  // For pointers.
  bool is_writable = false;
  bool is_whole = false;  // A variable, or all of one that belongs to this invocation.
};

// An operand, with what its value passes on to the result.
struct Argument {
  Argument(const Value& value) : operand(value.id), spread(value.spread) {}
  Argument(Id id) : operand(id) {}
  Argument(ir::Operand literal) : operand(literal) {}

  ir::Operand operand;
  Spread spread;
};

using Arguments = std::vector<Argument>;

}  // namespace spvshrink::generate
