#pragma once

#include <vector>

#include "analysis/dependence/dependency_graph.h"

namespace spvshrink::analysis {

// Those of its opcode or extended instruction, even if a decoration or an optional operand is not understood.
spirv::Traits traits_of_operation(const ir::Context& context, const ir::Instruction& instruction);

// Whether it samples, gathers, fetches, reads or writes texels of the image that is its first operand.
bool accesses_texels(const ir::Context& context, const ir::Instruction& instruction);

// Whether what it does with its operands is hidden: it is not understood, it hands them to another stage, or it calls
// an imported or recursive function.
bool is_opaque(const ir::Context& context, const ir::Instruction& instruction);

// The nodes of the dependency graph that may hold something of what an image holds. It follows data, calls and memory,
// also from one invocation to another. It does not follow control.
class TextureValues {
 public:
  explicit TextureValues(const ir::Context& context);

  bool contains(Node node) const { return node < came_from_.size() && came_from_[node].valid(); }
  // The step before this node on a path from a read of an image. For that read, it is itself.
  Node came_from(Node node) const { return came_from_[node]; }

 private:
  std::vector<Node> came_from_;
};

}  // namespace spvshrink::analysis
