#pragma once

#include "analysis/loops/loop_accesses.h"
#include "analysis/loops/subscript_tests.h"

namespace spvshrink::analysis {

// Two accesses, one of them a write, that may touch the same memory, `source` first.
struct LoopDependence {
  enum class Kind : uint8_t {
    Flow,    // A write, then a read.
    Anti,    // A read, then a write.
    Output,  // Two writes.
  };

  Kind kind;
  size_t source;  // These two are positions in the list of accesses.
  size_t sink;
  std::vector<DirectionSet> directions;  // One per loop around both, outermost first.
};

// Deeper nests are analysed from their inner loops only, or the work would grow with depth times size.
constexpr uint32_t kDeepestLoopNest = 8;

// The dependences among the accesses of a nest, within one run of its outermost loop. What cannot be proven independent
// is dependent. Where a location has too many accesses to compare in pairs, all depend on its first write, both ways.
std::vector<LoopDependence> find_loop_dependences(const ir::Context& context, const std::vector<LoopAccess>& accesses);

}  // namespace spvshrink::analysis
