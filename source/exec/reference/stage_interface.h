#pragma once

#include "exec/reference/machine/program.h"

namespace spvshrink::exec::reference {

// One scalar among the inputs or the outputs of a vertex or fragment shader.
struct Port {
  // What joins an output to an input.
  struct Key {
    bool is_built_in = false;
    uint32_t location = 0;  // Or the built-in.
    uint32_t component = 0;

    friend auto operator<=>(const Key&, const Key&) = default;
  };

  bool is(spv::BuiltIn built_in) const { return key.is_built_in && key.location == static_cast<uint32_t>(built_in); }

  Key key;
  ir::Id variable = ir::Id::None;
  uint32_t scalar = 0;  // Within the variable.
  const Type* type = nullptr;
  bool is_flat = false;
  bool is_linear = false;  // Interpolated without perspective.
  bool is_relaxed = false;
};

inline Port::Key built_in_key(spv::BuiltIn built_in, uint32_t component = 0) {
  return {true, static_cast<uint32_t>(built_in), component};
}

// Of the variables that the program has. A 64-bit number counts as one component.
std::vector<Port> ports_of(const Program& program, spv::StorageClass side);

}  // namespace spvshrink::exec::reference
