#include "reflect/specialization.h"

#include <gtest/gtest.h>

#include "testing/named_module.h"
#include "testing/shaders.h"

namespace spvshrink::reflect {
namespace {

using spirv::Fault;

// %a is 13, %b is -3, %yes is true and %no is false, unless they are specialized. %pair is (%a, 2), and %nest is
// {2, [(%a, 2), (0, 0)]}.
testing::NamedModule with_constants(const std::string& lines, const std::string& notes = "") {
  return testing::named_module(R"(
    OpCapability Shader
    OpCapability Int8
    OpCapability Int64
    OpCapability Float64
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 5 6 7
    OpDecorate %a SpecId 0
    OpDecorate %b SpecId 1
    OpDecorate %yes SpecId 2
    OpDecorate %real SpecId 3
  )" + notes + R"(
    %void = OpTypeVoid
    %fn = OpTypeFunction %void
    %bool = OpTypeBool
    %int = OpTypeInt 32 1
    %uint = OpTypeInt 32 0
    %byte = OpTypeInt 8 1
    %ulong = OpTypeInt 64 0
    %float = OpTypeFloat 32
    %double = OpTypeFloat 64
    %bvec2 = OpTypeVector %bool 2
    %ivec2 = OpTypeVector %int 2
    %ivec3 = OpTypeVector %int 3
    %two = OpConstant %int 2
    %least = OpConstant %int -2147483648
    %array = OpTypeArray %ivec2 %two
    %struct = OpTypeStruct %int %array
    %zeros = OpConstantNull %ivec2
    %nothing = OpConstantNull %struct
    %twos = OpConstantComposite %ivec2 %two %two
    %a = OpSpecConstant %int 13
    %b = OpSpecConstant %int -3
    %ua = OpSpecConstant %uint 13
    %ub = OpSpecConstant %uint 4294967293
    %none = OpConstantNull %uint
    %yes = OpSpecConstantTrue %bool
    %no = OpSpecConstantFalse %bool
    %real = OpSpecConstant %float 1.5
    %pair = OpSpecConstantComposite %ivec2 %a %two
    %rows = OpSpecConstantComposite %array %pair %zeros
    %nest = OpSpecConstantComposite %struct %two %rows
  )" + lines + R"(
    %main = OpFunction %void None %fn
    %entry = OpLabel
    OpReturn
    OpFunctionEnd
  )",
                               ir::spirv_version(1, 4));
}

// Of a valid module in which %x is this operation.
spirv::Evaluation specialized(const std::string& operation, const SpecValues& values = {},
                              const std::string& before = "") {
  const testing::NamedModule named = with_constants(before + "\n%x = OpSpecConstantOp " + operation);
  EXPECT_EQ(testing::validation_error(named.module), "") << operation;
  const ir::Context context(named.module);
  return Specialization(context, values).component(named.id("x"), 1);
}

TEST(Specialization, ComputesEveryScalarOperation) {
  // clang-format off
  const std::pair<const char*, uint64_t> rows[] = {
      {"%byte SConvert %b", 0xFD}, {"%ulong SConvert %b", ~uint64_t{2}}, {"%ulong UConvert %b", 0xFFFFFFFD},
      {"%int SNegate %b", 3}, {"%int Not %b", 2}, {"%int IAdd %a %b", 10}, {"%int ISub %a %b", 16},
      {"%int IMul %b %b", 9}, {"%uint UDiv %ub %ua", 330382099}, {"%int SDiv %a %b", 0xFFFFFFFC},
      {"%uint UMod %ua %ub", 13}, {"%int SRem %a %two", 1}, {"%int SMod %a %two", 1},
      {"%int ShiftLeftLogical %a %two", 52}, {"%int ShiftRightLogical %b %two", 0x3FFFFFFF},
      {"%int ShiftRightArithmetic %b %two", 0xFFFFFFFF},
      {"%int BitwiseOr %a %two", 15}, {"%int BitwiseXor %a %b", 0xFFFFFFF0}, {"%int BitwiseAnd %a %b", 13},
      {"%bool LogicalOr %yes %no", 1}, {"%bool LogicalAnd %yes %no", 0}, {"%bool LogicalNot %yes", 0},
      {"%bool LogicalEqual %no %no", 1}, {"%bool LogicalNotEqual %no %no", 0},
      {"%int Select %yes %a %two", 13}, {"%int Select %no %a %two", 2},
      {"%bool IEqual %a %b", 0}, {"%bool INotEqual %a %b", 1},
      {"%bool ULessThan %a %b", 1}, {"%bool SLessThan %a %b", 0}, {"%bool UGreaterThan %a %b", 0}, {"%bool SGreaterThan %a %b", 1},
      {"%bool ULessThanEqual %a %b", 1}, {"%bool SLessThanEqual %a %b", 0},
      {"%bool UGreaterThanEqual %a %b", 0}, {"%bool SGreaterThanEqual %a %b", 1},
  };
  // clang-format on
  for (const auto& [operation, expected] : rows) EXPECT_EQ(specialized(operation).value(), expected) << operation;
}

TEST(Specialization, TakesTheGivenValues) {
  EXPECT_EQ(specialized("%int IAdd %a %b", {{0, 100}}).value(), 97U);
  EXPECT_EQ(specialized("%int Select %yes %a %two", {{2, 0}}).value(), 2U);
}

TEST(Specialization, GivesNoValueToWhatIsUndefinedOrAFloat) {
  EXPECT_EQ(specialized("%uint UDiv %ua %none").fault, Fault::DivisionByZero);
  EXPECT_EQ(specialized("%int SDiv %least %b", {{1, 0xFFFFFFFF}}).fault, Fault::DivisionOverflow);
  EXPECT_EQ(specialized("%int SMod %a %b").fault, Fault::NegativeRemainder);
  EXPECT_EQ(specialized("%int ShiftLeftLogical %two %a", {{0, 32}}).fault, Fault::OversizedShift);
  EXPECT_EQ(specialized("%ivec2 VectorShuffle %pair %pair 0 4294967295").fault, Fault::UndefinedOperand);
  const std::string bad = "%bad = OpSpecConstantOp %int SMod %a %b";
  EXPECT_EQ(specialized("%int IAdd %bad %a", {}, bad).fault, Fault::NegativeRemainder);
  EXPECT_EQ(specialized("%int Select %no %bad %a", {}, bad).value(), 13U);
  EXPECT_EQ(specialized("%double FConvert %real").fault, Fault::NotUnderstood);
  EXPECT_EQ(specialized("%float QuantizeToF16 %real").fault, Fault::NotUnderstood);
}

TEST(Specialization, FollowsComposites) {
  const std::string before = R"(
    %sum = OpSpecConstantOp %ivec2 IAdd %pair %twos
    %less = OpSpecConstantOp %bvec2 SLessThan %twos %pair
    %mixed = OpSpecConstantOp %ivec2 Select %less %sum %zeros
    %deep = OpSpecConstantOp %struct CompositeInsert %b %nest 1 1 1
    %wide = OpSpecConstantOp %struct CompositeInsert %sum %nothing 1 0
    %part = OpSpecConstantOp %array CompositeExtract %deep 1
    %chosen = OpSpecConstantOp %struct Select %no %nest %wide
  )";
  // Of a vector, component 1.
  const std::pair<const char*, uint64_t> rows[] = {{"%int CompositeExtract %sum 0", 15},
                                                   {"%int CompositeExtract %mixed 0", 15},
                                                   {"%int CompositeExtract %mixed 1", 0},
                                                   {"%int CompositeExtract %nest 1 0 0", 13},
                                                   {"%int CompositeExtract %deep 0", 2},
                                                   {"%int CompositeExtract %deep 1 1 0", 0},
                                                   {"%ivec2 CompositeExtract %part 1", 0xFFFFFFFD},
                                                   {"%ivec2 CompositeExtract %wide 1 0", 4},
                                                   {"%ivec2 CompositeExtract %wide 1 1", 0},
                                                   {"%int CompositeExtract %chosen 1 0 0", 15},
                                                   {"%ivec2 CompositeInsert %a %twos 1", 13},
                                                   {"%ivec2 CompositeInsert %a %twos 0", 2},
                                                   {"%ivec3 VectorShuffle %pair %sum 1 2 3", 15},
                                                   {"%ivec3 VectorShuffle %pair %sum 3 0 3", 13}};
  for (const auto& [operation, expected] : rows)
    EXPECT_EQ(specialized(operation, {}, before).value(), expected) << operation;
}

TEST(Specialization, EndsOnConstantsThatReferToThemselves) {
  const testing::NamedModule named = with_constants(R"(
    %ring = OpSpecConstantOp %struct CompositeInsert %a %ring 0
    %x = OpSpecConstantOp %int CompositeExtract %ring 1 0 0
    %y = OpSpecConstantOp %int IAdd %y %y
  )");
  const ir::Context context(named.module);
  EXPECT_EQ(Specialization(context).value(named.id("x")), std::nullopt);
  EXPECT_EQ(Specialization(context).value(named.id("y")), std::nullopt);
}

TEST(Specialization, SizesArraysAndWorkgroups) {
  const std::string lines = R"(
    %length = OpSpecConstantOp %int IMul %a %two
    %long = OpTypeArray %int %length
    %size = OpSpecConstantOp %ivec3 VectorShuffle %pair %pair 0 1 1
  )";
  using Size = std::array<uint32_t, 3>;
  for (const bool overridden : {false, true}) {
    const testing::NamedModule named =
        with_constants(lines, overridden ? "OpDecorate %size BuiltIn WorkgroupSize" : "");
    const ir::Context context(named.module);
    const Specialization constants(context, {{0, 4}});
    EXPECT_EQ(constants.element_count(named.id("long")), 8U);
    EXPECT_EQ(constants.value(named.id("size")), std::nullopt);
    EXPECT_EQ(constants.workgroup_size(named.id("main")), (overridden ? Size{4, 2, 2} : Size{5, 6, 7}));
  }
}

TEST(Specialization, ReadsTextAsTheConstantsType) {
  const ir::Context context(with_constants("").module);
  EXPECT_EQ(*parse_spec_values(context, {{0, "-1"}, {1, "0x10"}, {2, "false"}, {3, "2"}, {9, "unused"}}),
            (SpecValues{{0, 0xFFFFFFFF}, {1, 16}, {2, 0}, {3, 0x40000000}}));
  for (const char* text : {"", "1.5", "4294967296", "-2147483649"})
    EXPECT_FALSE(parse_spec_values(context, {{0, text}})) << text;
}

}  // namespace
}  // namespace spvshrink::reflect
