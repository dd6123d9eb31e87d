#include "analysis/loops/subscript_tests.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/loops/linear.h"

namespace spvshrink::analysis {
namespace {

using SubscriptEquation = SubscriptSystem::Equation;

// With these limits no sum or product below overflows.
constexpr int64_t kLargestFactor = int64_t{1} << 20;
constexpr int64_t kLargestConstant = int64_t{1} << 40;
constexpr uint64_t kLongestLoop = uint64_t{1} << 32;
constexpr double kPresumedLoopLength = 1 << 30;
// Times two of the largest strides, this length stays short of wrapping around.
constexpr int64_t kLargestStrideInBounds = 1024;
constexpr double kLengthInBounds = 1 << 20;

// The values that a part of an equation's left side can take: multiples of `divisor` in an interval.
struct ValueSet {
  int64_t low = 0;
  int64_t high = 0;
  int64_t divisor = 0;

  ValueSet operator+(const ValueSet& other) const {
    return {low + other.low, high + other.high, std::gcd(divisor, other.divisor)};
  }
  // The bounds test and the GCD test. With no unknowns left, it is the ZIV test.
  bool may_hold(int64_t value) const { return low <= value && value <= high && (divisor == 0 || value % divisor == 0); }
};

ValueSet multiples(int64_t factor, int64_t highest) {
  return {std::min<int64_t>(factor * highest, 0), std::max<int64_t>(factor * highest, 0), std::abs(factor)};
}

// a * x + b * y where 0 <= x < y <= highest. Banerjee's bounds are its values at that triangle's corners.
ValueSet ordered_pair(int64_t a, int64_t b, int64_t highest) {
  const auto [low, high] = std::minmax({b, b * highest, a * (highest - 1) + b * highest});
  return {low, high, std::gcd(a, b)};
}

class SubscriptSolver {
 public:
  explicit SubscriptSolver(const SubscriptSystem& system) : system_(system), directions_(system.common_loops) {}

  std::optional<std::vector<DirectionSet>> solve() {
    for (size_t loop = 0; loop < directions_.size(); ++loop) {
      directions_[loop].less = highest(2 * loop + 1) > 0;
      directions_[loop].greater = highest(2 * loop) > 0;
    }
    for (const SubscriptEquation& equation : system_.equations)
      if (!admit(equation)) return std::nullopt;
    if (!test_all() || !eliminate() || !test_all()) return std::nullopt;
    for (DirectionSet& direction : directions_)
      if (!direction.less && !direction.greater) direction.distance = 0;
    return directions_;
  }

 private:
  int64_t highest(size_t unknown) const {
    return static_cast<int64_t>(std::min(system_.highest[unknown].value_or(kLongestLoop), kLongestLoop));
  }

  static bool is_small(const SubscriptEquation& equation) {
    return std::abs(equation.constant) <= kLargestConstant &&
           std::all_of(equation.factors.begin(), equation.factors.end(),
                       [](int64_t factor) { return std::abs(factor) <= kLargestFactor; });
  }

  double length_for_wrapping(size_t unknown, int64_t stride) const {
    if (system_.highest[unknown]) return static_cast<double>(*system_.highest[unknown]);
    return !system_.may_skip[unknown] && stride <= kLargestStrideInBounds ? kLengthInBounds : kPresumedLoopLength;
  }

  // Keeps the equation if it cannot wrap around, and so holds in plain integers. False if it has no solution.
  bool admit(SubscriptEquation equation) {
    const uint32_t width = std::min(equation.width, 32U);
    const int64_t modulus = int64_t{1} << width;
    equation.constant = spirv::sign_extended(static_cast<uint64_t>(equation.constant), width);
    auto reach = static_cast<double>(std::abs(equation.constant));
    int64_t divisor = modulus;
    for (size_t unknown = 0; unknown < equation.factors.size(); ++unknown) {
      const int64_t factor = spirv::sign_extended(static_cast<uint64_t>(equation.factors[unknown]), width);
      equation.factors[unknown] = factor;
      divisor = std::gcd(divisor, factor);
      reach += static_cast<double>(std::abs(factor)) * length_for_wrapping(unknown, std::abs(factor));
    }
    if (equation.constant % divisor != 0) return false;
    if (reach < static_cast<double>(modulus) && is_small(equation)) equations_.push_back(std::move(equation));
    return true;
  }

  bool test_all() {
    return std::all_of(equations_.begin(), equations_.end(), [&](const auto& equation) { return test(equation); });
  }

  // Coupled subscripts share unknowns. Gauss-Jordan elimination gives their consequences, each of which is tested too.
  bool eliminate() {
    for (const SubscriptEquation& pivot : equations_) {
      const auto first =
          std::find_if(pivot.factors.begin(), pivot.factors.end(), [](int64_t factor) { return factor != 0; });
      if (first == pivot.factors.end()) continue;
      for (SubscriptEquation& row : equations_) {
        const int64_t shared = row.factors[static_cast<size_t>(first - pivot.factors.begin())];
        if (&row == &pivot || shared == 0) continue;
        SubscriptEquation combined = row;
        const int64_t common = std::gcd(*first, shared);
        const auto combine = [&](int64_t own, int64_t other) {
          return own * (*first / common) - other * (shared / common);
        };
        std::transform(row.factors.begin(), row.factors.end(), pivot.factors.begin(), combined.factors.begin(),
                       combine);
        combined.constant = combine(row.constant, pivot.constant);
        if (!is_small(combined)) continue;
        row = std::move(combined);
        if (!test(row)) return false;
      }
    }
    return true;
  }

  // What the two unknowns of a common loop contribute, given what is known of its direction.
  ValueSet contribution(const SubscriptEquation& equation, size_t loop, const DirectionSet& direction) const {
    const int64_t a = equation.factors[2 * loop];
    const int64_t b = equation.factors[2 * loop + 1];
    if (!direction.less && !direction.greater)
      return multiples(a + b, std::min(highest(2 * loop), highest(2 * loop + 1)));
    if (!direction.equal && !direction.greater) return ordered_pair(a, b, highest(2 * loop + 1));
    if (!direction.equal && !direction.less) return ordered_pair(b, a, highest(2 * loop));
    return multiples(a, highest(2 * loop)) + multiples(b, highest(2 * loop + 1));
  }

  ValueSet sum_without(const SubscriptEquation& equation, size_t skipped_loop) const {
    ValueSet sum;
    for (size_t loop = 0; loop < directions_.size(); ++loop)
      if (loop != skipped_loop) sum = sum + contribution(equation, loop, directions_[loop]);
    for (size_t unknown = 2 * directions_.size(); unknown < equation.factors.size(); ++unknown)
      sum = sum + multiples(equation.factors[unknown], highest(unknown));
    return sum;
  }

  // Rules out the directions in which the equation has no solution. False if none is left.
  bool test(const SubscriptEquation& equation) {
    if (!sum_without(equation, SIZE_MAX).may_hold(equation.constant)) return false;
    for (size_t loop = 0; loop < directions_.size(); ++loop) {
      const ValueSet rest = sum_without(equation, loop);
      const auto allows = [&](const DirectionSet& only) {
        return (rest + contribution(equation, loop, only)).may_hold(equation.constant);
      };
      DirectionSet& direction = directions_[loop];
      direction.less = direction.less && allows({true, false, false});
      direction.equal = direction.equal && allows({false, true, false});
      direction.greater = direction.greater && allows({false, false, true});
      if (!direction.possible()) return false;

      const int64_t stride = equation.factors[2 * loop + 1];
      const bool is_strong_siv =
          rest.low == 0 && rest.high == 0 && stride != 0 && equation.factors[2 * loop] == -stride;
      if (!is_strong_siv) continue;
      if (direction.distance.value_or(equation.constant / stride) != equation.constant / stride) return false;
      direction.distance = equation.constant / stride;
    }
    return true;
  }

  const SubscriptSystem& system_;
  std::vector<DirectionSet> directions_;
  std::vector<SubscriptEquation> equations_;
};

}  // namespace

std::optional<std::vector<DirectionSet>> test_subscripts(const SubscriptSystem& system) {
  return SubscriptSolver(system).solve();
}

}  // namespace spvshrink::analysis
