#pragma once

#include "reflect/shader.h"

namespace spvshrink::reflect {

// A scalar or vector within a varying.
struct Leaf {
  uint32_t location = 0;
  uint32_t component = 0;
  uint32_t count = 1;
  ir::Id type;
  const ir::Instruction* scalar = nullptr;
  std::vector<uint32_t> path;  // The indices that lead to it.
  bool is_flat = false;

  uint32_t width() const { return ir::NumberType(*scalar).width(); }
  // A 64-bit number takes two.
  uint32_t components() const { return count * (width() == 64 ? 2 : 1); }
};

// An input or output of a stage that is not built in.
struct Varying {
  ir::Id variable;
  ir::Id type;  // For one vertex.
  bool patch = false;
  bool per_primitive = false;  // From a mesh shader.
  std::vector<Leaf> leaves;
};

// One side of a stage.
struct Interface {
  std::vector<Varying> varyings;
  std::map<spv::BuiltIn, uint32_t> built_ins;  // Each with its length, if it is an array.
  uint32_t vertices = 0;                       // The length of the arrays that hold a value for each vertex.
  uint32_t locations = 0;                      // Above the highest in use, patches aside.
};

// `side` is Input or Output.
Interface interface_of(const Shader& shader, spv::StorageClass side);

// Throws if the consumer reads what the producer does not write.
void require_matching(const Interface& outputs, const Interface& inputs);

}  // namespace spvshrink::reflect
