#pragma once

#include <memory>

#include "exec/reference/machine/machine.h"

namespace spvshrink::exec::reference {

// Decoded shaders with the fixed work around them: a dispatch or a draw.
class Pipeline {
 public:
  virtual ~Pipeline() = default;

  virtual std::vector<const Program*> programs() const = 0;
  // It may be called again, with fresh resources.
  virtual void run(Resources& resources) = 0;

  // Where an invocation of the last run belongs.
  struct Origin {
    const Shader* shader;
    std::string name;  // Such as "invocation (1, 0, 0) of workgroup (0, 0, 0)".
    std::array<uint32_t, 3> workgroup = {};
    std::array<uint32_t, 3> local_invocation = {};  // Or the pixel, or the vertex.
  };
  virtual Origin origin_of(uint32_t invocation) const = 0;
};

// Throws for an execution mode that the reference does not know.
void require_known_modes(const Shader& shader);

// The global variables of this storage class that the program has.
std::vector<ir::Id> variables_of(const Program& program, spv::StorageClass storage);

// The components of a built-in that describes a lane's subgroup; nothing for any other.
std::optional<std::array<uint32_t, 4>> subgroup_built_in(spv::BuiltIn built_in, Lane lane, const Machine& machine);

[[noreturn]] void lacks_built_in(const Program& program, ir::Id variable);

}  // namespace spvshrink::exec::reference
