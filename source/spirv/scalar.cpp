#include "spirv/scalar.h"

#include <bit>

namespace spvshrink::spirv {
namespace {

int64_t as_signed(Scalar scalar) { return sign_extended(scalar.bits, scalar.width); }

Evaluation signed_division(spv::Op opcode, Scalar a, Scalar b, uint32_t width) {
  const int64_t x = as_signed(a);
  const int64_t y = as_signed(b);
  if (y == 0) return {0, Fault::DivisionByZero};
  if (y == -1 && x < 0 && std::has_single_bit(a.bits)) return {0, Fault::DivisionOverflow};
  if (opcode == spv::Op::OpSDiv) return {low_bits(x / y, width)};
  // OpSRem takes the sign of the dividend, and OpSMod that of the divisor.
  const bool changes_sign = opcode == spv::Op::OpSMod && x % y != 0 && (x < 0) != (y < 0);
  return {low_bits(x % y + (changes_sign ? y : 0), width), x < 0 || y < 0 ? Fault::NegativeRemainder : Fault::None};
}

Evaluation bit_field(spv::Op opcode, uint64_t base, uint64_t insert, uint64_t offset, uint64_t count, uint32_t width) {
  if (offset > width || count > width - offset) return {0, Fault::OversizedShift};
  if (count == 0) return {opcode == spv::Op::OpBitFieldInsert ? base : 0};
  const uint64_t field = low_bits(~uint64_t{0}, count) << offset;
  if (opcode == spv::Op::OpBitFieldInsert) return {(base & ~field) | (insert << offset & field)};
  if (opcode == spv::Op::OpBitFieldUExtract) return {(base & field) >> offset};
  return {low_bits(sign_extended(base >> offset, count), width)};
}

uint64_t reversed_bits(Scalar scalar) {
  uint64_t reversed = 0;
  for (uint32_t bit = 0; bit < scalar.width; ++bit) reversed = reversed << 1 | (scalar.bits >> bit & 1);
  return reversed;
}

}  // namespace

// clang-format off
Evaluation evaluate(spv::Op opcode, const ScalarOperands& operands, uint32_t width) {
  using enum spv::Op;
  const auto& [a, b, c, d] = operands;
  const auto wrapped = [width](uint64_t bits) { return Evaluation{low_bits(bits, width)}; };
  constexpr Evaluation kByZero{0, Fault::DivisionByZero};
  constexpr Evaluation kTooFar{0, Fault::OversizedShift};
  switch (opcode) {
    case OpUConvert: return wrapped(a.bits);
    case OpSConvert: return wrapped(as_signed(a));
    case OpSNegate: return wrapped(0 - a.bits);
    case OpIAdd: case OpIAddCarry: return wrapped(a.bits + b.bits);
    case OpISub: case OpISubBorrow: return wrapped(a.bits - b.bits);
    case OpIMul: case OpUMulExtended: case OpSMulExtended: return wrapped(a.bits * b.bits);
    case OpUDiv: return b.bits != 0 ? wrapped(a.bits / b.bits) : kByZero;
    case OpUMod: return b.bits != 0 ? wrapped(a.bits % b.bits) : kByZero;
    case OpSDiv: case OpSRem: case OpSMod: return signed_division(opcode, a, b, width);
    case OpShiftLeftLogical: return b.bits < a.width ? wrapped(a.bits << b.bits) : kTooFar;
    case OpShiftRightLogical: return b.bits < a.width ? wrapped(a.bits >> b.bits) : kTooFar;
    case OpShiftRightArithmetic: return b.bits < a.width ? wrapped(as_signed(a) >> b.bits) : kTooFar;
    case OpNot: case OpLogicalNot: return wrapped(~a.bits);
    case OpBitwiseAnd: case OpLogicalAnd: return wrapped(a.bits & b.bits);
    case OpBitwiseOr: case OpLogicalOr: return wrapped(a.bits | b.bits);
    case OpBitwiseXor: return wrapped(a.bits ^ b.bits);
    case OpBitFieldInsert: return bit_field(opcode, a.bits, b.bits, c.bits, d.bits, width);
    case OpBitFieldSExtract: case OpBitFieldUExtract: return bit_field(opcode, a.bits, 0, b.bits, c.bits, width);
    case OpBitReverse: return wrapped(reversed_bits(a));
    case OpBitCount: return wrapped(std::popcount(a.bits));
    case OpSelect: return wrapped(a.bits != 0 ? b.bits : c.bits);
    default: break;
  }
  const std::optional<Comparison> comparison = comparison_of(opcode);
  if (!comparison) return {0, Fault::NotUnderstood};
  return {comparison->is_signed ? comparison->holds(as_signed(a), as_signed(b)) : comparison->holds(a.bits, b.bits)};
}

Evaluation evaluate(GLSLstd450 instruction, const ScalarOperands& operands, uint32_t width) {
  const uint64_t a = operands[0].bits, b = operands[1].bits, c = operands[2].bits;
  const int64_t x = as_signed(operands[0]), y = as_signed(operands[1]), z = as_signed(operands[2]);
  const auto wrapped = [width](uint64_t bits) { return Evaluation{low_bits(bits, width)}; };
  constexpr Evaluation kReversed{0, Fault::ReversedClamp};
  switch (instruction) {
    case GLSLstd450SAbs: return wrapped(x < 0 ? 0 - a : a);
    case GLSLstd450SSign: return wrapped(std::clamp<int64_t>(x, -1, 1));
    case GLSLstd450UMin: return wrapped(std::min(a, b));
    case GLSLstd450SMin: return wrapped(std::min(x, y));
    case GLSLstd450UMax: return wrapped(std::max(a, b));
    case GLSLstd450SMax: return wrapped(std::max(x, y));
    case GLSLstd450UClamp: return b <= c ? wrapped(std::clamp(a, b, c)) : kReversed;
    case GLSLstd450SClamp: return y <= z ? wrapped(std::clamp(x, y, z)) : kReversed;
    case GLSLstd450FindILsb: return wrapped(a != 0 ? std::countr_zero(a) : -1);
    case GLSLstd450FindUMsb: return wrapped(63 - std::countl_zero(a));
    case GLSLstd450FindSMsb: return wrapped(63 - std::countl_zero(static_cast<uint64_t>(x < 0 ? ~x : x)));
    default: return {0, Fault::NotUnderstood};
  }
}

Evaluation evaluate_second_member(spv::Op opcode, Scalar a, Scalar b) {
  __extension__ using Product = unsigned __int128;
  const auto high_half = [&](Product x, Product y) { return low_bits(static_cast<uint64_t>(x * y >> a.width), a.width); };
  switch (opcode) {
    case spv::Op::OpIAddCarry: return {low_bits(a.bits + b.bits, a.width) < a.bits};
    case spv::Op::OpISubBorrow: return {a.bits < b.bits};
    case spv::Op::OpUMulExtended: return {high_half(a.bits, b.bits)};
    case spv::Op::OpSMulExtended: return {high_half(as_signed(a), as_signed(b))};
    default: return {0, Fault::NotUnderstood};
  }
}

std::optional<Comparison> comparison_of(spv::Op opcode) {
  using enum spv::Op;
  switch (opcode) {
    case OpIEqual: case OpLogicalEqual: return Comparison{false, true, false, true};
    case OpINotEqual: case OpLogicalNotEqual: return Comparison{true, false, true, true};
    case OpULessThan: case OpSLessThan: return Comparison{true, false, false, opcode == OpSLessThan};
    case OpULessThanEqual: case OpSLessThanEqual: return Comparison{true, true, false, opcode == OpSLessThanEqual};
    case OpUGreaterThan: case OpSGreaterThan: return Comparison{false, false, true, opcode == OpSGreaterThan};
    case OpUGreaterThanEqual: case OpSGreaterThanEqual: return Comparison{false, true, true, opcode == OpSGreaterThanEqual};
    default: return std::nullopt;
  }
}
// clang-format on

}  // namespace spvshrink::spirv
