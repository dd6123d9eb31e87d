#pragma once

#include <span>
#include <utility>

#include "exec/definedness/ranges/cell.h"
#include "exec/definedness/ranges/hazard.h"
#include "ir/instruction.h"
#include "spirv/scalar.h"
#include "spirv/traits.h"

// What arithmetic does to ranges, one scalar at a time.
namespace spvshrink::definedness {

// An opcode, or a GLSL.std.450 instruction's number plus this.
constexpr uint32_t kGlsl = 1U << 16;

constexpr uint32_t code(ir::Op opcode) { return static_cast<uint32_t>(opcode); }

// Operands for which an operation is not defined, as a bit for each that decides it.
struct Risk {
  Hazard hazard;
  uint32_t operands;
};

inline std::optional<Risk> unless(bool is_safe, uint32_t operands, Hazard hazard = Hazard::OutsideDomain) {
  return is_safe ? std::nullopt : std::optional(Risk{hazard, operands});
}

// The operands' ranges have their widths. `width` is the result's.
Interval integer_result(uint32_t operation, std::span<const Cell> operands, uint32_t width);
std::optional<Risk> integer_risk(uint32_t operation, std::span<const Cell> operands);

// Makes room for the rounding, overflow and underflow of a device that works at this width.
Reals rounded_outward(Reals exact, uint32_t width);
Reals real_constant(double value, uint32_t width);
Reals real_result(uint32_t operation, std::span<const Cell> operands, uint32_t width);
// For an operation that is not componentwise, `operands` are the scalars of its first.
std::optional<Risk> real_risk(uint32_t operation, std::span<const Cell> operands, uint32_t width);

inline spirv::Traits traits_of(uint32_t operation) {
  return operation < kGlsl ? spirv::traits_of(static_cast<ir::Op>(operation))
                           : spirv::traits_of(spirv::ExtendedSet::Glsl, operation - kGlsl);
}

inline std::optional<spirv::Comparison> comparison_of(uint32_t operation) {
  return spirv::comparison_of(static_cast<ir::Op>(operation));
}

// What remains of the two ranges if the comparison gives `truth`; nothing if it cannot.
std::optional<std::pair<Interval, Interval>> assuming(spirv::Comparison comparison, Interval a, Interval b, bool truth);

}  // namespace spvshrink::definedness
