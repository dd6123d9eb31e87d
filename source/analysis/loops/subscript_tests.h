#pragma once

#include <cstdint>
#include <optional>
#include <vector>

// The arithmetic of dependence testing, after Goff, Kennedy and Tseng, "Practical Dependence Testing".
namespace spvshrink::analysis {

// How the iteration of a first access relates to that of a second one, in a loop around both.
struct DirectionSet {
  bool less = true;  // The first access's iteration can be the earlier one.
  bool equal = true;
  bool greater = true;
  std::optional<int64_t> distance;  // The second's iteration minus the first's, if it is constant.

  bool possible() const { return less || equal || greater; }
  DirectionSet reversed() const { return {greater, equal, less, distance ? std::optional(-*distance) : std::nullopt}; }
  bool operator==(const DirectionSet&) const = default;
};

// When do two accesses touch the same element? The unknowns are iteration numbers. Loop K of those around both accesses
// has unknown 2K for the first access and 2K + 1 for the second; further unknowns belong to loops around only one.
struct SubscriptSystem {
  // The sum of factors times unknowns equals `constant`, modulo 2 to the `width`.
  struct Equation {
    std::vector<int64_t> factors;
    int64_t constant = 0;
    uint32_t width = 32;
  };

  size_t common_loops = 0;
  std::vector<std::optional<uint64_t>> highest;  // Per unknown, if known. The lowest is 0.
  std::vector<Equation> equations;               // One per pair of subscripts.
  // Per unknown, whether an iteration may go by without the access. Needed only where the highest is not known.
  std::vector<bool> may_skip = {};
};

// A direction per common loop that covers all solutions, or nothing if there is provably no solution.
// A loop of unknown length is taken to have at most 2^30 iterations. If each of them makes the access, a subscript with
// a stride up to 1,024 cannot wrap around, since it would go out of bounds first.
std::optional<std::vector<DirectionSet>> test_subscripts(const SubscriptSystem& system);

}  // namespace spvshrink::analysis
