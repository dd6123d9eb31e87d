#pragma once

#include <cstdint>

namespace spvshrink::definedness {

// The kinds of undefined behaviour that the guard tells apart.
enum class Hazard : uint8_t {
  Undef,
  Uninitialized,
  OutOfBounds,
  DivisionByZero,
  OversizedShift,
  OutsideDomain,
  Race,
  DivergentBarrier,
  DivergentDerivative,
  MissingNonUniform,
  Forbidden,
  EndlessLoop,
  Unreachable,
  NotUnderstood,
};

}  // namespace spvshrink::definedness
