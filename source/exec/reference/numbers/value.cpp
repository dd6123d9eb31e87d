#include "exec/reference/numbers/value.h"

#include "exec/reference/numbers/arithmetic.h"
#include "spirv/scalar.h"

namespace spvshrink::exec::reference {

Value relaxed(const Value& value, bool is_float, bool is_signed) {
  if (value.state > State::Ranged) return value;
  if (!is_float) {
    const int64_t number = is_signed ? spirv::sign_extended(value.bits, 32) + 0x8000 : static_cast<int64_t>(value.bits);
    return number >= 0 && number <= 0xFFFF ? value : made_undecided(value);
  }
  constexpr FloatRules kRules{.relaxed = true};
  const Arithmetic math(kRules, {});
  return math.result(math.operand(value));
}

Value joined(const Value& nominal, const Value& other, uint32_t float_width) {
  if (nominal.undefined() || (nominal.exact() && other.exact() && nominal.bits == other.bits)) return nominal;
  if (float_width == 0) return undecided_value(nominal.bits);
  const FloatRules rules{.width = static_cast<uint8_t>(float_width), .keeps_denormals = true};
  const Arithmetic math(rules, {});
  Real both = hull(math.operand(nominal), math.operand(other));
  both.scale = std::max(nominal.scale, other.scale);
  both.grain = INT16_MIN / 8;
  Value result = math.result(both);
  result.bits = nominal.bits;
  return result;
}

}  // namespace spvshrink::exec::reference
