#include "exec/reference/numbers/arithmetic.h"

#include "support/float_bits.h"

namespace spvshrink::exec::reference {
namespace {

// Beyond any exponent: the grain of zero, and negated that of a number which is not known.
constexpr int kCoarsestGrain = 4000;

double size_of_terms(const Real& real) { return std::max(real.scale, real.magnitude()); }

double peak_of(const Real& real) { return std::max({real.peak, size_of_terms(real), 1.0}); }

int grain_of(const Real& real) {
  if (real.scale > 0) return real.grain;
  if (real.low != real.high) return -kCoarsestGrain;
  if (real.low == 0) return kCoarsestGrain;
  const auto bits = std::bit_cast<uint64_t>(real.low);
  return static_cast<int>(bits >> 52 & 0x7FF) - 1075 + std::countr_zero(bits | uint64_t{1} << 52);
}

bool is_exact_in_any_grouping(const FloatFormat& format, double scale, int grain) {
  return grain > format.least_exponent - format.digits && scale <= power_of_two(std::min(grain + format.digits, 1023));
}

}  // namespace

Real hull(const Real& nominal, const Real& other) {
  if (nominal.undefined != 0) return nominal;
  if (other.undefined != 0 || !nominal.bounded() || !other.bounded()) return Real::undecided(nominal.value);
  const bool same = other.exact && std::bit_cast<uint64_t>(nominal.value) == std::bit_cast<uint64_t>(other.value);
  return {nominal.value, std::min(nominal.low, other.low), std::max(nominal.high, other.high), nominal.exact && same};
}

Arithmetic::Arithmetic(const FloatRules& rules, ir::Index source)
    : rules_(rules),
      storage_(float_format(rules.width)),
      format_(rules.relaxed ? kRelaxed : storage_),
      source_(source) {}

Real Arithmetic::operand(const Value& value) const {
  if (value.undefined()) return {0, -HUGE_VAL, HUGE_VAL, false, 0, 0, value.bits + 1};
  const double number = float_from_bits(value.bits, rules_.width);
  const bool is_own_kind = value.float_width == rules_.width;
  if (value.state == State::Undecided || (!value.exact() && !is_own_kind)) return Real::undecided(number);
  if (!std::isfinite(number)) return rules_.keeps_specials ? Real::exactly(number) : Real::undecided(number);
  Real real = value.exact() ? Real::exactly(number) : Real{number, value.low, value.high};
  if (real.least_magnitude() < format_.least_normal() && real.magnitude() > 0 && !rules_.keeps_denormals) {
    real = between(number, real.low, real.high);
    real.value = number;  // Only results must be flushed.
  }
  if (rules_.relaxed) {
    const Real shortened = between(number, format_.down(real.low), format_.up(real.high));
    if (shortened.low != real.low || shortened.high != real.high) real = shortened;
  }
  if (is_own_kind) {
    real.scale = value.scale;
    real.grain = value.grain == INT8_MIN ? -kCoarsestGrain : value.grain;
    real.peak = value.peak_exponent == 0 ? 0 : power_of_two(value.peak_exponent - 1);
  }
  return real;
}

Value Arithmetic::result(const Real& real) const {
  if (real.undefined != 0) return {.bits = real.undefined - 1, .state = State::Undefined};
  const uint64_t bits = float_to_bits(real.value, rules_.width);
  if (!real.exact && !real.bounded()) return undecided_value(bits);
  const bool has_scale = real.scale >= FLT_MIN && real.scale <= FLT_MAX;
  return {.bits = bits,
          .low = real.low,
          .high = real.high,
          .scale = has_scale ? static_cast<float>(real.scale) : 0,
          .grain = static_cast<int8_t>(std::clamp<int>(real.grain, INT8_MIN, INT8_MAX)),
          .peak_exponent = static_cast<uint8_t>(real.peak < 1 ? 0 : std::min(std::ilogb(real.peak), UINT8_MAX - 1) + 1),
          .state = real.exact && !std::isnan(real.value) ? State::Exact : State::Ranged,
          .float_width = rules_.width};
}

Real Arithmetic::undefined(Cause cause) const { return operand(undefined_value(cause, source_)); }

Real Arithmetic::irregular(double nominal, const Real& a, const Real& b) const {
  if (a.undefined != 0 || b.undefined != 0) return a.undefined != 0 ? a : b;
  const bool is_special = rules_.keeps_specials && a.exact && b.exact;
  return is_special ? Real::exactly(storage_.nearest(nominal)) : Real::undecided(storage_.nearest(nominal));
}

Real Arithmetic::between(double nominal, double low, double high, bool from_exact) const {
  // Without SignedZeroInfNanPreserve a device may assume that nothing overflows, and with it may still round down.
  if (!(low >= -format_.largest && high <= format_.largest)) return Real::undecided(nominal);
  if (!rules_.keeps_denormals) {
    const double normal = format_.least_normal();
    if (rules_.flushes_denormals && std::fabs(nominal) < normal) nominal = std::copysign(0.0, nominal);
    if (low > 0 && low < normal) low = 0;
    if (high < 0 && high > -normal) high = 0;
  }
  return {nominal, low, high, low == high && (low != 0 || (from_exact && rules_.keeps_specials))};
}

Real Arithmetic::within_ulps(double nominal, double low, double high, double ulps) const {
  // Doubles need be no more precise than singles.
  const FloatFormat measure{std::min(format_.digits, kSingle.digits), format_.least_exponent, format_.largest};
  // A result just inside the range may have a larger ULP than its end.
  const auto error = [&](double end) { return ulps * measure.ulp(std::fabs(end) + ulps * measure.ulp(end)); };
  return between(storage_.nearest(nominal), low - error(low), high + error(high));
}

Real Arithmetic::inherited(const Real& formula, double real_result) const {
  if (formula.undefined != 0) return formula;
  const double value = storage_.nearest(real_result);
  if (!formula.bounded()) return Real::undecided(value);
  const double error = std::max(std::fabs(real_result - formula.low), std::fabs(real_result - formula.high));
  return between(value, std::min({real_result - error, formula.low, value}),
                 std::max({real_result + error, formula.high, value}));
}

double Arithmetic::down(const FloatFormat& format, Unrounded x) const {
  return format.down(x.tail < 0 ? std::nextafter(x.head, -HUGE_VAL) : x.head);
}

double Arithmetic::up(const FloatFormat& format, Unrounded x) const {
  return format.up(x.tail > 0 ? std::nextafter(x.head, HUGE_VAL) : x.head);
}

double Arithmetic::nominal(Unrounded x) const {
  if (rules_.rounding == Rounding::ToZero)
    return std::clamp(x.head > 0 ? down(storage_, x) : up(storage_, x), -storage_.largest, storage_.largest);
  // The tail breaks what looks like a tie.
  const bool is_tie = x.tail != 0 && x.head - storage_.down(x.head) == storage_.ulp(x.head) / 2 && rules_.width < 64;
  return is_tie ? (x.tail > 0 ? up(storage_, x) : down(storage_, x)) : storage_.nearest(x.head);
}

Real Arithmetic::rounded(Unrounded value, Unrounded low, Unrounded high, bool from_exact) const {
  if (rules_.rounding == Rounding::Any || rules_.relaxed)
    return between(nominal(value), down(format_, low), up(format_, high), from_exact);
  return between(nominal(value), nominal(low), nominal(high), from_exact);
}

Real Arithmetic::with_terms(Real result, double scale, int grain, bool regroupable) const {
  if (rules_.no_contraction || !result.bounded()) return result;
  if (regroupable && scale > format_.largest) return Real::undecided(result.value);
  grain = std::clamp(grain, -kCoarsestGrain, kCoarsestGrain);
  if (regroupable && !is_exact_in_any_grouping(format_, scale, grain)) {
    const double rounding = scale * format_.epsilon();
    result = between(result.value, result.low - rounding, result.high + rounding);
  }
  result.scale = scale;
  result.grain = grain;
  return result;
}

Real Arithmetic::with_factors(Real result, double peak, bool regroupable) const {
  if (rules_.no_contraction || !result.bounded()) return result;
  // A Value keeps its peak rounded down to a power of two.
  if (regroupable && 2 * peak > format_.largest) return Real::undecided(result.value);
  // The small factors by themselves may give zero, or a denormal that is far from their product.
  if (regroupable && peak > 1 && result.magnitude() > 0 && result.magnitude() < 2 * peak * format_.least_normal())
    result = between(result.value, std::min(2 * result.low, 0.0), std::max(2 * result.high, 0.0));
  result.peak = peak;
  return result;
}

Real Arithmetic::add(const Real& a, const Real& b) const {
  if (!a.bounded() || !b.bounded()) return irregular(a.value + b.value, a, b);
  // Knuth's sum without error.
  const auto sum_of = [](double x, double y) {
    const double head = x + y;
    const double from_y = head - x;
    return Unrounded{head, (x - (head - from_y)) + (y - from_y)};
  };
  const Real result =
      rounded(sum_of(a.value, b.value), sum_of(a.low, b.low), sum_of(a.high, b.high), a.exact && b.exact);
  return with_terms(result, size_of_terms(a) + size_of_terms(b), std::min(grain_of(a), grain_of(b)),
                    a.scale > 0 || b.scale > 0);
}

Real Arithmetic::multiply(const Real& a, const Real& b) const {
  if (!a.bounded() || !b.bounded()) return irregular(a.value * b.value, a, b);
  const auto product = [](double x, double y) { return Unrounded{x * y, std::fma(x, y, -(x * y))}; };
  const auto [low, high] =
      std::minmax({product(a.low, b.low), product(a.low, b.high), product(a.high, b.low), product(a.high, b.high)},
                  [](Unrounded x, Unrounded y) { return x.head < y.head || (x.head == y.head && x.tail < y.tail); });
  // Either factor may be distributed over the terms of the other.
  const double scale = std::max(size_of_terms(a) * b.magnitude(), a.magnitude() * size_of_terms(b));
  const Real result = with_terms(rounded(product(a.value, b.value), low, high, a.exact && b.exact), scale,
                                 grain_of(a) + grain_of(b), a.scale > 0 || b.scale > 0);
  return with_factors(result, peak_of(a) * peak_of(b), a.peak > 0 || b.peak > 0);
}

Real Arithmetic::convert(const Real& a) const {
  if (!a.bounded()) return irregular(a.value, a);
  return rounded({a.value}, {a.low}, {a.high}, a.exact);
}

Real Arithmetic::convert_integer(uint64_t magnitude, bool negative) const {
  if (magnitude == 0) return Real::exactly(0);
  const auto upper = static_cast<double>(magnitude & ~uint64_t{0xFFFFFFFF});
  const auto lower = static_cast<double>(magnitude & 0xFFFFFFFF);
  const double head = upper + lower;
  const double tail = lower - (head - upper);
  const Unrounded number = negative ? Unrounded{-head, -tail} : Unrounded{head, tail};
  return rounded(number, number, number, true);
}

Real Arithmetic::negate(const Real& a) const {
  Real result = a;
  result.value = -a.value;
  result.low = -a.high;
  result.high = -a.low;
  result.exact = a.exact && (a.value != 0 || rules_.keeps_specials);
  return result;
}

Real Arithmetic::divide(const Real& a, const Real& b) const {
  const double quotient = a.value / b.value;
  if (!a.bounded() || !b.bounded() || b.contains(0)) return irregular(quotient, a, b);
  if (b.least_magnitude() < format_.least_normal() || b.magnitude() > 1 / format_.least_normal())
    return Real::undecided(storage_.nearest(quotient));
  const double peak = peak_of(a) * std::max(1 / b.least_magnitude(), 1.0);
  if (a.magnitude() == 0) return with_factors(between(quotient, 0, 0, a.exact), peak, a.peak > 0);
  const auto [low, high] = std::minmax({a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high});
  const Real result = with_terms(within_ulps(quotient, low, high, 2.5), size_of_terms(a) / b.least_magnitude(),
                                 -kCoarsestGrain, a.scale > 0);
  return with_factors(result, peak, a.peak > 0);
}

Real Arithmetic::sum(std::span<const Real> terms) const {
  double scale = 0;
  int grain = kCoarsestGrain;
  for (const Real& term : terms) {
    scale += size_of_terms(term);
    grain = std::min(grain, grain_of(term));
  }
  // Any term may come last, so each addition may round at the size of all.
  FloatRules regrouping = rules_;
  regrouping.no_contraction = false;
  FloatRules in_order = rules_;
  in_order.no_contraction = true;
  Real total = terms.front();
  for (const Real& term : terms.subspan(1)) {
    total = Arithmetic(in_order, source_).add(total, term);
    total = Arithmetic(regrouping, source_).with_terms(total, scale, grain, true);
  }
  return total;
}

}  // namespace spvshrink::exec::reference
