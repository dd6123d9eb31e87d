#include "analysis/loops/subscript_tests.h"

#include <gtest/gtest.h>

#include <random>

namespace spvshrink::analysis {
namespace {

TEST(SubscriptTests, EachClassicTestProvesIndependence) {
  const auto independent = [](std::vector<SubscriptSystem::Equation> equations) {
    return !test_subscripts({2, {9, 9, 9, 9}, std::move(equations)});
  };
  EXPECT_TRUE(independent({{{0, 0, 0, 0}, 1}}));                       // ZIV: A[0], A[1]
  EXPECT_TRUE(independent({{{1, -1, 0, 0}, 10}}));                     // Strong SIV: A[i], A[i + 10]
  EXPECT_TRUE(independent({{{1, 0, 0, 0}, 12}}));                      // Weak-zero SIV: A[i], A[12]
  EXPECT_TRUE(independent({{{2, -4, 6, 0}, 1}}));                      // GCD: A[2i + 6j], A[4i + 1]
  EXPECT_TRUE(independent({{{1, -1, 1, -1}, 19}}));                    // Bounds: A[i + j], A[i + j + 19]
  EXPECT_TRUE(independent({{{1, -1, 0, 0}, 1}, {{1, -1, 0, 0}, 2}}));  // Coupled: A[i][i], A[i + 1][i + 2]
  EXPECT_FALSE(independent({{{1, -1, 0, 0}, 9}}));
}

TEST(SubscriptTests, CoupledSubscriptsGiveADistanceInEachLoop) {
  // A[i + 1][i + j] against A[i][i + j]
  const auto directions = test_subscripts({2, {9, 9, 9, 9}, {{{1, -1, 0, 0}, -1}, {{1, -1, 1, -1}, 0}}});
  ASSERT_TRUE(directions);
  EXPECT_EQ((*directions)[0], (DirectionSet{true, false, false, 1}));
  EXPECT_EQ((*directions)[1], (DirectionSet{false, false, true, -1}));
}

// Narrow integers make the subscripts wrap around.
TEST(SubscriptTests, NoSolutionIsEverMissed) {
  std::mt19937 random(1);
  const auto between = [&](int low, int high) {
    return low + static_cast<int>(random() % static_cast<unsigned>(high - low + 1));
  };
  int independent = 0;
  for (int round = 0; round < 4000; ++round) {
    SubscriptSystem system{2};
    for (int unknown = 0; unknown < 5; ++unknown) system.highest.emplace_back(between(0, 3));
    for (int count = between(1, 3); count > 0; --count) {
      auto& equation =
          system.equations.emplace_back(SubscriptSystem::Equation{{}, between(-4, 4), between(0, 3) == 0 ? 4U : 32U});
      for (int unknown = 0; unknown < 5; ++unknown) equation.factors.push_back(between(0, 1) * between(-3, 3));
      if (between(0, 1) == 0) equation.factors[1] = -equation.factors[0];
    }
    const auto directions = test_subscripts(system);
    independent += directions ? 0 : 1;
    for (int code = 0; code < 1024; ++code) {
      const auto value = [&](size_t unknown) { return code >> (2 * unknown) & 3; };
      bool solves = true;
      for (size_t unknown = 0; solves && unknown < 5; ++unknown)
        solves = value(unknown) <= static_cast<int>(*system.highest[unknown]);
      for (size_t row = 0; solves && row < system.equations.size(); ++row) {
        int64_t rest = system.equations[row].constant;
        for (size_t unknown = 0; unknown < 5; ++unknown)
          rest -= system.equations[row].factors[unknown] * value(unknown);
        solves = rest % (int64_t{1} << system.equations[row].width) == 0;
      }
      for (size_t loop = 0; solves && loop < 2; ++loop) {
        ASSERT_TRUE(directions) << round;
        const DirectionSet& direction = (*directions)[loop];
        const int distance = value(2 * loop + 1) - value(2 * loop);
        ASSERT_TRUE(distance > 0 ? direction.less : distance < 0 ? direction.greater : direction.equal) << round;
        ASSERT_EQ(direction.distance.value_or(distance), distance) << round;
      }
    }
  }
  EXPECT_GT(independent, 1000);
}

}  // namespace
}  // namespace spvshrink::analysis
