#pragma once

#include <cstdint>

#include "ir/handles.h"

namespace spvshrink::definedness {

// A hazard is a place where the guard (guard.h) cannot rule out undefined behaviour. These are its kinds.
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
  DivergentIndex,
  MissingAliased,
  BrokenPromise,
  Forbidden,
  EndlessLoop,
  Unreachable,
  NotUnderstood,
};

// One hazard.
struct Finding {
  Hazard hazard;
  ir::Index at;
  // Stands for the whole computation that decides whether it goes wrong: the operands, back to the shader's inputs, and
  // the conditions under which it runs. Two modules share it only if neither changed any of that.
  uint64_t fingerprint = 0;
};

// A finding whose fingerprint still lacks what other invocations did.
struct Suspicion {
  Finding finding;
  uint32_t foreign = 0;  // As in `Cell`.
};

}  // namespace spvshrink::definedness
