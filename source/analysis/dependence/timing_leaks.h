#pragma once

#include <vector>

#include "analysis/dependence/texture_values.h"

namespace spvshrink::analysis {

// Whether the block's conditional branch feeds a boolean phi at its merge block, as the left side of && or || does.
bool is_short_circuit(const ir::Context& context, ir::BlockId block);

// The loop that the block's branch may leave or repeat, directly or by an `if` around a `break`. Invalid if none.
ir::BlockId loop_decided_by(const ir::Context& context, ir::BlockId block);

// A place where the time that a shader takes can depend on what a texture holds.
struct TimingLeak {
  enum class Kind : uint8_t {
    Branch,
    Loop,
    ShortCircuit,
    Coordinates,
    Bias,
    Lod,
    Address,  // Of memory or of a resource.
    Unknown,  // Nothing is known about what the instruction does with the value.
  };

  Kind kind;
  ir::Index place;
  Node carrier;  // What brings the texture's value there. An unknown instruction may fetch it by itself.
};

// Finds where a texture's value decides on a branch or an address.
class TimingLeaks {
 public:
  explicit TimingLeaks(const ir::Context& context);

  // In module order.
  const std::vector<TimingLeak>& leaks() const { return leaks_; }
  // A short path from the read of a texture to the leak's place, both included.
  std::vector<Node> path(const TimingLeak& leak) const;

 private:
  void check(const ir::Context& context, ir::Index place, size_t operand, TimingLeak::Kind kind);
  void check_addresses(const ir::Context& context, ir::Index place);
  void check_texel_access(const ir::Context& context, ir::Index place);

  TextureValues tainted_;
  std::vector<TimingLeak> leaks_;
};

}  // namespace spvshrink::analysis
