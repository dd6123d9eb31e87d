#include <algorithm>

#include "exec/definedness/ranges/operations.h"

namespace spvshrink::definedness {
namespace {

using ir::Op;

// Below this a device may flush to zero.
double smallest_normal(uint32_t width) { return width == 16 ? 6.2e-5 : 1.2e-38; }
double largest_finite(uint32_t width) { return width == 16 ? 65504 : 3.4e38; }

Reals corners(const Reals& a, const Reals& b) {
  const auto times = [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; };
  const auto [low, high] =
      std::minmax({times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)});
  return {low, high};
}

Reals magnitude(const Reals& a) { return {std::max({a.low, -a.high, 0.0}), std::max(-a.low, a.high)}; }
Reals smaller(const Reals& a, const Reals& b) { return {std::min(a.low, b.low), std::min(a.high, b.high)}; }
Reals larger(const Reals& a, const Reals& b) { return {std::max(a.low, b.low), std::max(a.high, b.high)}; }
Reals from_integers(Bounds bounds) { return {static_cast<double>(bounds.low), static_cast<double>(bounds.high)}; }

// clang-format off
Reals inexact_result(uint32_t operation, std::span<const Cell> operands, uint32_t width) {
  const Reals& a = operands.front().reals;
  const Reals& b = operands.back().reals;
  const bool is_square = operands.front().identity == operands.back().identity;
  switch (operation) {
    case code(Op::OpFAdd): return {a.low + b.low, a.high + b.high};
    case code(Op::OpFSub): return {a.low - b.high, a.high - b.low};
    case code(Op::OpFMul): case code(Op::OpVectorTimesScalar):
      return is_square ? corners(magnitude(a), magnitude(a)) : corners(a, b);
    case code(Op::OpFDiv):  // A device may multiply by the reciprocal, which may underflow.
      return magnitude(b).low > 0 ? corners(a, rounded_outward({1 / b.high, 1 / b.low}, width)) : Reals();
    case code(Op::OpFConvert): return a;
    case code(Op::OpConvertUToF): return from_integers(operands.front().range.bounds(false));
    case code(Op::OpConvertSToF): return from_integers(operands.front().range.bounds(true));
    case kGlsl + GLSLstd450Sqrt: return {std::sqrt(a.low), std::sqrt(a.high)};
    case kGlsl + GLSLstd450Exp: case kGlsl + GLSLstd450Exp2: case kGlsl + GLSLstd450Pow: return {0, INFINITY};
    case kGlsl + GLSLstd450Sin: case kGlsl + GLSLstd450Cos: return {-1.001, 1.001};
    default: return {};
  }
}

}  // namespace

Reals rounded_outward(Reals exact, uint32_t width) {
  if (std::isnan(exact.low) || std::isnan(exact.high)) return {};
  const double slack = width == 16 ? 0x1p-7 : 0x1p-20;  // A square root may be off by 4.5 ULP.
  const auto lowered = [&](double bound) -> double {
    if (bound != 0 && std::fabs(bound) < smallest_normal(width)) return bound > 0 ? 0 : -smallest_normal(width);
    const double rounded = std::min(bound, largest_finite(width)) * (bound > 0 ? 1 - slack : 1 + slack);
    if (rounded < -largest_finite(width)) return -INFINITY;
    return rounded > 0 && rounded < smallest_normal(width) ? 0 : rounded;
  };
  return {lowered(exact.low), -lowered(-exact.high)};
}

Reals real_constant(double value, uint32_t width) {
  if (std::isnan(value)) return {};
  return std::fabs(value) < smallest_normal(width) ? Reals{std::min(value, 0.0), std::max(value, 0.0)} : Reals{value, value};
}

Reals real_result(uint32_t operation, std::span<const Cell> operands, uint32_t width) {
  const Reals& a = operands.front().reals;
  const Reals& b = operands[operands.size() > 1 ? 1 : 0].reals;
  switch (operation) {
    case code(Op::OpFNegate): return {-a.high, -a.low};
    case kGlsl + GLSLstd450FAbs: return magnitude(a);
    case kGlsl + GLSLstd450FMin: case kGlsl + GLSLstd450NMin: return smaller(a, b);
    case kGlsl + GLSLstd450FMax: case kGlsl + GLSLstd450NMax: return larger(a, b);
    case kGlsl + GLSLstd450FClamp: case kGlsl + GLSLstd450NClamp: return smaller(larger(a, b), operands.back().reals);
    case kGlsl + GLSLstd450Floor: case kGlsl + GLSLstd450Ceil: case kGlsl + GLSLstd450Trunc:
    case kGlsl + GLSLstd450Round: case kGlsl + GLSLstd450RoundEven:
      return {std::floor(a.low), std::ceil(a.high)};
    case kGlsl + GLSLstd450Fract: case kGlsl + GLSLstd450Step: case kGlsl + GLSLstd450SmoothStep: return {0, 1};
    default: return rounded_outward(inexact_result(operation, operands, width), width);
  }
}

std::optional<Risk> real_risk(uint32_t operation, std::span<const Cell> operands, uint32_t width) {
  const Reals& a = operands.front().reals;
  const Reals& b = operands[operands.size() > 1 ? 1 : 0].reals;
  const double limit = std::ldexp(1, static_cast<int>(std::min(width, 64U)));
  switch (operation) {
    case code(Op::OpFDiv): case code(Op::OpFRem): case code(Op::OpFMod):
      return unless(magnitude(b).low >= smallest_normal(width), 0b10, Hazard::DivisionByZero);
    case code(Op::OpConvertFToU): return unless(a.low > -1 && a.high < limit, 0b1);
    case code(Op::OpConvertFToS): return unless(a.low >= -limit / 2 && a.high < limit / 2, 0b1);
    case kGlsl + GLSLstd450Sqrt: return unless(a.low >= 0, 0b1);
    case kGlsl + GLSLstd450InverseSqrt: case kGlsl + GLSLstd450Log: case kGlsl + GLSLstd450Log2: return unless(a.low > 0, 0b1);
    case kGlsl + GLSLstd450Pow: return unless(a.low > 0 || (a.low == 0 && b.low > 0), b.low > 0 ? 0b1 : 0b11);
    case kGlsl + GLSLstd450Asin: case kGlsl + GLSLstd450Acos: return unless(magnitude(a).high <= 1, 0b1);
    case kGlsl + GLSLstd450Atanh: return unless(magnitude(a).high < 1, 0b1);
    case kGlsl + GLSLstd450Acosh: return unless(a.low >= 1, 0b1);
    case kGlsl + GLSLstd450Atan2: return unless(magnitude(a).low > 0 || magnitude(b).low > 0, 0b11);
    case kGlsl + GLSLstd450SmoothStep: return unless(a.high < b.low, 0b11);
    case kGlsl + GLSLstd450FClamp: case kGlsl + GLSLstd450NClamp: return unless(b.high <= operands.back().reals.low, 0b110);
    case kGlsl + GLSLstd450Ldexp: {
      const auto most = static_cast<int>(std::clamp<Wide>(operands.back().range.bounds(true).high, 0, 1024));
      return unless(most == 0 || std::ldexp(std::max(magnitude(a).high, 1.0), most) <= largest_finite(width), 0b11);
    }
    case kGlsl + GLSLstd450Normalize: {
      const auto has_square = [&](const Cell& x) { return magnitude(x.reals).low >= std::sqrt(smallest_normal(width)); };
      return unless(std::any_of(operands.begin(), operands.end(), has_square), 0b1, Hazard::DivisionByZero);
    }
    case kGlsl + GLSLstd450Frexp: case kGlsl + GLSLstd450FrexpStruct:
      return unless(std::ranges::all_of(operands, [](const Cell& x) { return std::isfinite(magnitude(x.reals).high); }), 0b1);
    case kGlsl + GLSLstd450PackDouble2x32: case kGlsl + GLSLstd450InterpolateAtSample: case kGlsl + GLSLstd450InterpolateAtOffset:
    case kGlsl + GLSLstd450MatrixInverse: return Risk{Hazard::OutsideDomain, 0b1};
    default: return std::nullopt;
  }
}
// clang-format on

}  // namespace spvshrink::definedness
