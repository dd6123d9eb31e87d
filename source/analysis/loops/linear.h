#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "ir/handles.h"
#include "spirv/scalar.h"

namespace spvshrink::analysis {

// An integer that a linear expression does not look into.
struct Symbol {
  enum class Kind : uint8_t {
    Value,      // What `id` holds.
    AtHeader,   // What the phi or variable `id` holds when an iteration of `loop` begins.
    AtEntry,    // What the variable `id` holds when `loop` is entered.
    Iteration,  // How many iterations `loop` has completed.
  };

  Kind kind = Kind::Value;
  ir::Id id = ir::Id::None;
  ir::Id loop = ir::Id::None;  // The header's label.

  bool operator==(const Symbol&) const = default;
  std::strong_ordering operator<=>(const Symbol&) const = default;
};

// A constant plus multiples of symbols. Like the integers it stands for, it wraps around at `width` bits.
class Linear {
 public:
  struct Term {
    Symbol symbol;
    int64_t factor = 0;
    bool operator==(const Term&) const = default;
  };

  Linear() = default;
  Linear(uint32_t width, int64_t constant);
  Linear(uint32_t width, Symbol symbol) : width_(width), terms_{{symbol, 1}} {}

  uint32_t width() const { return width_; }
  // This and the factors are signed.
  int64_t constant() const { return constant_; }
  spirv::Scalar scalar() const { return {spirv::low_bits(static_cast<uint64_t>(constant_), width_), width_}; }
  // Sorted by symbol; no factor is zero.
  const std::vector<Term>& terms() const { return terms_; }
  bool is_constant() const { return terms_.empty(); }
  bool operator==(const Linear&) const = default;

  // This plus `factor` times `other`.
  Linear plus(const Linear& other, int64_t factor = 1) const;
  Linear times(int64_t factor) const { return Linear(width_, 0).plus(*this, factor); }
  // With `term`, one of its own, expressed by what its symbol equals.
  Linear substituted(const Term& term, const Linear& value) const {
    return plus(value.plus(Linear(width_, term.symbol), -1), term.factor);
  }

 private:
  uint32_t width_ = 32;
  int64_t constant_ = 0;
  std::vector<Term> terms_;
};

}  // namespace spvshrink::analysis
