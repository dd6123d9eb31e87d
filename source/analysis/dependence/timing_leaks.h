#pragma once

#include <vector>

#include "analysis/dependence/dependency_graph.h"

namespace spvshrink::analysis {

// Whether the block's conditional branch feeds a boolean phi at its merge block, as the left side of && or || does.
bool is_short_circuit(const ir::Context& context, ir::BlockId block);

// The loop that the block's branch may leave or repeat, directly or by an `if` around a `break`. Invalid if none.
ir::BlockId loop_decided_by(const ir::Context& context, ir::BlockId block);

// A place where the time that a shader takes can depend on what a texture holds.
struct TimingLeak {
  enum class Kind : uint8_t { Branch, Loop, ShortCircuit, Coordinates, Bias, Lod };

  Kind kind;
  ir::Index place;
  Node carrier;  // The operand that holds the texture's value.
};

// Follows values from every sample, gather and fetch through data, memory and calls. It does not follow control: what
// happens under a branch that leaks is covered by that branch's finding.
class TimingLeaks {
 public:
  explicit TimingLeaks(const ir::Context& context);

  // In module order.
  const std::vector<TimingLeak>& leaks() const { return leaks_; }
  // A short path from a sample to the leak's place, both included.
  std::vector<Node> path(const TimingLeak& leak) const;

 private:
  void check(const ir::Context& context, ir::Index place, size_t operand, TimingLeak::Kind kind);
  void check_sample(const ir::Context& context, ir::Index place);

  Slice tainted_;
  std::vector<TimingLeak> leaks_;
};

}  // namespace spvshrink::analysis
