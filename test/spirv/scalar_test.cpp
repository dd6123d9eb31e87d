#include "spirv/scalar.h"

#include <gtest/gtest.h>

#include <variant>
#include <vector>

namespace spvshrink::spirv {
namespace {

using spv::Op;

constexpr uint32_t kScalarWidths[] = {8, 16, 32, 64};

struct ScalarCase {
  std::variant<Op, GLSLstd450> operation;
  std::vector<int64_t> operands;
  int64_t result;
  Fault fault = Fault::None;
};

ScalarOperands operands_at(const std::vector<int64_t>& numbers, uint32_t width) {
  ScalarOperands operands;
  for (size_t index = 0; index < numbers.size(); ++index) operands[index] = {low_bits(numbers[index], width), width};
  return operands;
}

// clang-format off
std::vector<ScalarCase> cases_at(int64_t width) {
  const auto most = static_cast<int64_t>(~uint64_t{0} >> (65 - width));
  const int64_t least = -most - 1;
  return {
      {Op::OpSNegate, {5}, -5}, {Op::OpSNegate, {least}, least},
      {Op::OpIAdd, {most, 1}, least}, {Op::OpISub, {least, 1}, most}, {Op::OpIMul, {most, 2}, -2},
      {Op::OpIAddCarry, {-1, 3}, 2}, {Op::OpISubBorrow, {1, 3}, -2},
      {Op::OpUMulExtended, {-1, 3}, -3}, {Op::OpSMulExtended, {-2, 3}, -6},
      {Op::OpUDiv, {-1, 2}, most}, {Op::OpUDiv, {1, 0}, 0, Fault::DivisionByZero},
      {Op::OpUMod, {-1, 16}, 15}, {Op::OpUMod, {1, 0}, 0, Fault::DivisionByZero},
      {Op::OpSDiv, {-7, 2}, -3}, {Op::OpSDiv, {4, -1}, -4}, {Op::OpSDiv, {least + 1, -1}, most},
      {Op::OpSDiv, {1, 0}, 0, Fault::DivisionByZero}, {Op::OpSDiv, {least, -1}, 0, Fault::DivisionOverflow},
      {Op::OpSRem, {7, 3}, 1}, {Op::OpSRem, {1, 0}, 0, Fault::DivisionByZero},
      {Op::OpSRem, {-7, 3}, -1, Fault::NegativeRemainder}, {Op::OpSRem, {7, -3}, 1, Fault::NegativeRemainder},
      {Op::OpSMod, {7, 3}, 1}, {Op::OpSMod, {least, -1}, 0, Fault::DivisionOverflow},
      {Op::OpSMod, {-7, 3}, 2, Fault::NegativeRemainder}, {Op::OpSMod, {7, -3}, -2, Fault::NegativeRemainder},
      {Op::OpSMod, {-6, 3}, 0, Fault::NegativeRemainder}, {Op::OpSMod, {-7, -3}, -1, Fault::NegativeRemainder},
      {Op::OpShiftLeftLogical, {3, width - 1}, least}, {Op::OpShiftLeftLogical, {3, width}, 0, Fault::OversizedShift},
      {Op::OpShiftRightLogical, {-1, 1}, most}, {Op::OpShiftRightLogical, {3, -1}, 0, Fault::OversizedShift},
      {Op::OpShiftRightArithmetic, {least, width - 1}, -1}, {Op::OpShiftRightArithmetic, {3, width}, 0, Fault::OversizedShift},
      {Op::OpNot, {5}, -6}, {Op::OpBitwiseAnd, {12, 10}, 8}, {Op::OpBitwiseOr, {12, 10}, 14}, {Op::OpBitwiseXor, {12, 10}, 6},
      {Op::OpBitFieldInsert, {0x7F, 0x12, 2, 3}, 0x6B}, {Op::OpBitFieldInsert, {5, -2, 0, width}, -2},
      {Op::OpBitFieldInsert, {5, -1, width, 0}, 5}, {Op::OpBitFieldInsert, {5, 1, 1, width}, 0, Fault::OversizedShift},
      {Op::OpBitFieldUExtract, {0x58, 2, 3}, 6}, {Op::OpBitFieldUExtract, {1, 2, -1}, 0, Fault::OversizedShift},
      {Op::OpBitFieldSExtract, {0x58, 2, 3}, -2}, {Op::OpBitFieldSExtract, {-1, 3, 0}, 0},
      {Op::OpBitFieldSExtract, {least, 0, width}, least}, {Op::OpBitFieldSExtract, {1, width + 1, 0}, 0, Fault::OversizedShift},
      {Op::OpBitReverse, {3}, least / 2}, {Op::OpBitCount, {-2}, width - 1},
      {Op::OpSelect, {1, -4, 5}, -4}, {Op::OpSelect, {0, -4, 5}, 5},
      {GLSLstd450SAbs, {-5}, 5}, {GLSLstd450SAbs, {5}, 5}, {GLSLstd450SAbs, {least}, least},
      {GLSLstd450SSign, {-5}, -1}, {GLSLstd450SSign, {0}, 0}, {GLSLstd450SSign, {most}, 1},
      {GLSLstd450UMin, {-1, 2}, 2}, {GLSLstd450SMin, {-1, 2}, -1}, {GLSLstd450UMax, {-1, 2}, -1}, {GLSLstd450SMax, {-1, 2}, 2},
      {GLSLstd450UClamp, {-1, 2, 5}, 5}, {GLSLstd450UClamp, {0, -1, 5}, 0, Fault::ReversedClamp},
      {GLSLstd450SClamp, {-1, 2, 5}, 2}, {GLSLstd450SClamp, {0, 5, -1}, 0, Fault::ReversedClamp},
      {GLSLstd450FindILsb, {12}, 2}, {GLSLstd450FindILsb, {0}, -1},
      {GLSLstd450FindUMsb, {-1}, width - 1}, {GLSLstd450FindUMsb, {0}, -1},
      {GLSLstd450FindSMsb, {12}, 3}, {GLSLstd450FindSMsb, {-5}, 2}, {GLSLstd450FindSMsb, {-1}, -1},
      {Op::OpFAdd, {1, 2}, 0, Fault::NotUnderstood}, {GLSLstd450Sqrt, {4}, 0, Fault::NotUnderstood},
  };
}
// clang-format on

TEST(Scalar, ComputesOrFaultsAtEveryWidth) {
  for (const uint32_t width : kScalarWidths) {
    size_t number = 0;
    for (const ScalarCase& row : cases_at(width)) {
      const Evaluation result = std::visit(
          [&](auto operation) { return evaluate(operation, operands_at(row.operands, width), width); }, row.operation);
      SCOPED_TRACE(::testing::Message() << "case " << number++ << " at " << width << " bits");
      EXPECT_EQ(result.bits, low_bits(row.result, width));
      EXPECT_EQ(result.fault, row.fault);
      EXPECT_EQ(result.value().has_value(), row.fault == Fault::None);
    }
  }
}

TEST(Scalar, ComparesAsSignedOrUnsigned) {
  // The truth for (1, 2), (2, 2), (2, 1) and (-1, 1).
  const std::pair<Op, const char*> rows[] = {
      {Op::OpIEqual, "0100"},           {Op::OpINotEqual, "1011"},      {Op::OpULessThan, "1000"},
      {Op::OpSLessThan, "1001"},        {Op::OpULessThanEqual, "1100"}, {Op::OpSLessThanEqual, "1101"},
      {Op::OpUGreaterThan, "0011"},     {Op::OpSGreaterThan, "0010"},   {Op::OpUGreaterThanEqual, "0111"},
      {Op::OpSGreaterThanEqual, "0110"}};
  for (const uint32_t width : kScalarWidths) {
    for (const auto& [opcode, expected] : rows) {
      std::string truths;
      for (const std::vector<int64_t>& pair : {std::vector<int64_t>{1, 2}, {2, 2}, {2, 1}, {-1, 1}})
        truths += std::to_string(evaluate(opcode, operands_at(pair, width), 1).bits);
      EXPECT_EQ(truths, expected) << static_cast<int>(opcode) << " at " << width;
    }
  }
}

TEST(Scalar, BooleansHaveOneBit) {
  for (const auto& [opcode, expected] : {std::pair(Op::OpLogicalAnd, "0001"),
                                         {Op::OpLogicalOr, "0111"},
                                         {Op::OpLogicalEqual, "1001"},
                                         {Op::OpLogicalNotEqual, "0110"},
                                         {Op::OpLogicalNot, "1100"}}) {
    std::string truths;
    for (int64_t both = 0; both < 4; ++both)
      truths += std::to_string(evaluate(opcode, operands_at({both >> 1, both}, 1), 1).bits);
    EXPECT_EQ(truths, expected) << static_cast<int>(opcode);
  }
}

TEST(Scalar, OperandsKeepTheirOwnWidths) {
  EXPECT_EQ(evaluate(Op::OpUConvert, {{{0x80, 8}}}, 64).value(), 0x80U);
  EXPECT_EQ(evaluate(Op::OpSConvert, {{{0x80, 8}}}, 16).value(), 0xFF80U);
  EXPECT_EQ(evaluate(Op::OpSConvert, {{{0x12345, 32}}}, 8).value(), 0x45U);
  EXPECT_EQ(evaluate(Op::OpShiftLeftLogical, {{{1, 64}, {40, 8}}}, 64).value(), uint64_t{1} << 40);
  EXPECT_EQ(evaluate(Op::OpShiftLeftLogical, {{{1, 8}, {256, 32}}}, 8).fault, Fault::OversizedShift);
  EXPECT_EQ(evaluate(Op::OpBitCount, {{{~uint64_t{0}, 64}}}, 8).value(), 64U);
}

TEST(Scalar, GivesCarriesAndHighHalves) {
  for (const uint32_t width : kScalarWidths) {
    const auto second = [&](Op opcode, int64_t a, int64_t b) {
      const ScalarOperands operands = operands_at({a, b}, width);
      return sign_extended(evaluate_second_member(opcode, operands[0], operands[1]).bits, width);
    };
    EXPECT_EQ(second(Op::OpIAddCarry, -1, 1), 1);
    EXPECT_EQ(second(Op::OpIAddCarry, -2, 1), 0);
    EXPECT_EQ(second(Op::OpISubBorrow, 1, 2), 1);
    EXPECT_EQ(second(Op::OpISubBorrow, 2, 2), 0);
    EXPECT_EQ(second(Op::OpUMulExtended, -1, -1), -2);
    EXPECT_EQ(second(Op::OpSMulExtended, -1, -1), 0);
    EXPECT_EQ(second(Op::OpSMulExtended, -2, 3), -1);
  }
  EXPECT_EQ(evaluate_second_member(Op::OpIAdd, {}, {}).fault, Fault::NotUnderstood);
}

}  // namespace
}  // namespace spvshrink::spirv
