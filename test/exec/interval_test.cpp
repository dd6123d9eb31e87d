#include <gtest/gtest.h>

#include <random>

#include "exec/definedness/operations.h"

namespace spvshrink::definedness {
namespace {

using ir::Op;

// Narrow enough to try every value of a range.
constexpr uint32_t kWidth = 5;
constexpr int kModulus = 1 << kWidth;

int as_signed(int bits) { return bits >= kModulus / 2 ? bits - kModulus : bits; }

// Nothing where the operation is undefined.
// clang-format off
std::optional<int> machine_result(Op opcode, int a, int b) {
  const int x = as_signed(a);
  const int y = as_signed(b);
  const std::optional<int> undefined;
  switch (opcode) {
    case Op::OpIAdd: return a + b;
    case Op::OpISub: return a - b;
    case Op::OpIMul: return a * b;
    case Op::OpUDiv: return b != 0 ? a / b : undefined;
    case Op::OpUMod: return b != 0 ? a % b : undefined;
    case Op::OpSDiv: return y != 0 && x / y < kModulus / 2 ? x / y : undefined;
    case Op::OpSMod: return x >= 0 && y > 0 ? x % y : undefined;
    case Op::OpBitwiseAnd: return a & b;
    case Op::OpBitwiseOr: return a | b;
    case Op::OpBitwiseXor: return a ^ b;
    case Op::OpShiftLeftLogical: return b < 5 ? a << b : undefined;
    case Op::OpShiftRightLogical: return b < 5 ? a >> b : undefined;
    case Op::OpShiftRightArithmetic: return b < 5 ? x >> b : undefined;
    case Op::OpIEqual: return a == b;
    case Op::OpINotEqual: return a != b;
    case Op::OpULessThan: return a < b;
    case Op::OpUGreaterThanEqual: return a >= b;
    case Op::OpSLessThanEqual: return x <= y;
    default: return x > y;
  }
}
// clang-format on

Interval random_interval(std::mt19937& random) {
  const auto low = static_cast<int>(random() % kModulus);
  return Interval::of({low, low + static_cast<int>(random() % (1U << random() % 6))}, kWidth);
}

std::vector<int> values_in(const Interval& range) {
  std::vector<int> values;
  for (Wide value = range.unwrapped().low; value <= range.unwrapped().high; ++value)
    values.push_back(static_cast<int>(value % kModulus));
  return values;
}

bool holds(const Interval& range, int value) {
  return range.contains(Interval::exactly(static_cast<uint64_t>(value), range.width()));
}

bool covers_all_results(Op opcode, const Interval& a, const Interval& b) {
  const Cell operands[] = {{.range = a, .identity = 1}, {.range = b, .identity = 2}};
  const auto comparison = comparison_of(code(opcode));
  const Interval result = integer_result(code(opcode), operands, comparison ? 1 : kWidth);
  for (const int x : values_in(a)) {
    for (const int y : values_in(b)) {
      const std::optional<int> actual = machine_result(opcode, x, y);
      if (actual ? !holds(result, *actual) : !integer_risk(code(opcode), operands)) return false;
      if (!comparison) continue;
      const auto narrowed = assuming(*comparison, a, b, actual != 0);
      if (!narrowed || !holds(narrowed->first, x) || !holds(narrowed->second, y)) return false;
    }
  }
  return true;
}

TEST(Interval, OperationsCoverEveryResultAndEveryRisk) {
  std::mt19937 random(1);
  for (const Op opcode : {Op::OpIAdd, Op::OpISub, Op::OpIMul, Op::OpUDiv, Op::OpUMod, Op::OpSDiv, Op::OpSMod,
                          Op::OpBitwiseAnd, Op::OpBitwiseOr, Op::OpBitwiseXor, Op::OpShiftLeftLogical,
                          Op::OpShiftRightLogical, Op::OpShiftRightArithmetic, Op::OpIEqual, Op::OpINotEqual,
                          Op::OpULessThan, Op::OpUGreaterThanEqual, Op::OpSLessThanEqual, Op::OpSGreaterThan}) {
    for (int round = 0; round < 1500; ++round) {
      const Interval a = random_interval(random);
      const Interval b = random_interval(random);
      ASSERT_TRUE(covers_all_results(opcode, a, b)) << "opcode " << code(opcode) << ", round " << round;
    }
  }
}

TEST(Interval, JoiningCoversBothAndWideningSoonEnds) {
  std::mt19937 random(2);
  for (int round = 0; round < 2000; ++round) {
    Interval range = random_interval(random);
    int widenings = 0;
    for (int step = 0; step < 20; ++step) {
      const Interval other = random_interval(random);
      ASSERT_TRUE(range.join(other).contains(range) && range.join(other).contains(other));
      if (range.contains(other)) continue;
      const Interval wider = range.widen(other);
      ASSERT_TRUE(wider.contains(range) && wider.contains(other));
      range = wider;
      ++widenings;
    }
    ASSERT_LE(widenings, 4);
  }
}

}  // namespace
}  // namespace spvshrink::definedness
