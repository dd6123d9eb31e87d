#include "exec/compare.h"

#include <bit>
#include <cmath>

#include "opt/execution.h"

namespace spvshrink::exec {
namespace {

constexpr Field kSecondFloat{4, 0, 32, Encoding::Float};

Outcome two_floats(float second, Scalar::Kind declared = Scalar::Kind::Float) {
  const Bytes bytes = testing::bytes_of({0, std::bit_cast<uint32_t>(second)});
  return {.memories = {
              {.writable = true, .scalars = {{0, 4, declared}, {4, 4, declared}}, .before = Bytes(8), .after = bytes}}};
}

Outcome one_texel(const char* format, uint32_t bits) {
  const ImageShape shape{.format = texel_format(format).value()};
  return {.memories = {{.writable = true, .before = Bytes(4), .after = testing::bytes_of({bits}), .image = shape}}};
}

TEST(Compare, TakesAnyNumberInARangeFromEitherSide) {
  for (const Scalar::Kind declared : {Scalar::Kind::Float, Scalar::Kind::Unsigned}) {
    Outcome allowed = two_floats(1.25F, declared);
    allowed.memories[0].ranges = {{kSecondFloat, 1, 1.5}};
    EXPECT_EQ(first_difference(two_floats(1.5F, declared), allowed), std::nullopt);
    EXPECT_EQ(first_difference(allowed, two_floats(1, declared)), std::nullopt);
    EXPECT_EQ(first_difference(two_floats(2, declared), allowed),
              "0:0 at byte 4 holds 0x40000000 (2) against 0x3fa00000 (1.25) or any from 1 to 1.5");
    EXPECT_NE(first_difference(two_floats(NAN, declared), allowed), std::nullopt);
    EXPECT_EQ(first_difference(two_floats(2, declared), allowed, 0.25), std::nullopt);
    EXPECT_NE(first_difference(two_floats(2, declared), allowed, 0.24), std::nullopt);
  }
}

TEST(Compare, TwoRangesAgreeIfTheyMeet) {
  Outcome one = two_floats(1);
  Outcome other = two_floats(3);
  one.memories[0].ranges = {{kSecondFloat, 1, 2}};
  other.memories[0].ranges = {{kSecondFloat, 2, 3}};
  EXPECT_EQ(first_difference(one, other), std::nullopt);
  other.memories[0].ranges[0].low = 2.5;
  EXPECT_NE(first_difference(one, other), std::nullopt);
}

TEST(Compare, WhatIsUndecidedNeverDiffersAndHidesNothingElse) {
  Outcome allowed = two_floats(1);
  allowed.memories[0].undecided = {{4, 8}};
  EXPECT_EQ(first_difference(two_floats(NAN), allowed), std::nullopt);
  allowed.memories[0].undecided = {{0, 4}};
  EXPECT_NE(first_difference(two_floats(2), allowed), std::nullopt);
}

TEST(Compare, TheToleranceCoversNormalizedAndPackedChannelsButNoIntegers) {
  for (const auto& [format, bits, step] : {std::tuple("R8G8B8A8_UNORM", 0xC000U, 0x100U),
                                           {"A2B10G10R10_UNORM_PACK32", 0x803FFU, 0x400U},
                                           {"B10G11R11_UFLOAT_PACK32", 0x1C0000U, 0x800U},
                                           {"R16G16_SNORM", 0x40000000U, 0x10000U}}) {
    EXPECT_NE(first_difference(one_texel(format, bits), one_texel(format, bits + step)), std::nullopt) << format;
    EXPECT_EQ(first_difference(one_texel(format, bits), one_texel(format, bits + step), 0.01), std::nullopt) << format;
  }
  EXPECT_NE(first_difference(one_texel("R8G8B8A8_UINT", 200), one_texel("R8G8B8A8_UINT", 201), 0.5), std::nullopt);
}

}  // namespace
}  // namespace spvshrink::exec
