#pragma once

#include <map>
#include <set>

#include "ir/context.h"

namespace spvshrink::definedness {

// What must stay as it is for as long as the thing that it belongs to stays, because the guard cannot judge a change:
// operands and decorations that are not understood, memory operands under the Vulkan memory model, and the capabilities
// that NonUniform needs.
class FixedParts {
 public:
  explicit FixedParts(const ir::Context& input);

  bool kept_by(const ir::Context& candidate) const;

 private:
  // An instruction's opcode and a hash of its masks and scope.
  using Form = std::pair<ir::Op, uint64_t>;

  bool keeps_operands(const ir::Context& candidate) const;
  bool keeps_decorations(const ir::Context& candidate) const;
  bool keeps_capabilities(const ir::Context& candidate) const;

  std::map<uint32_t, Form> by_serial_;
  // Inlining and spirv-opt's passes lose serial numbers, so these are the forms of all accesses to the same memory.
  std::map<uint64_t, std::set<Form>> by_memory_;
  std::vector<std::pair<ir::Instruction, ir::Op>> decorations_;  // Each with the opcode of its target.
  std::vector<spv::Capability> capabilities_;
};

}  // namespace spvshrink::definedness
