#pragma once

#include <vector>

#include "ir/context.h"
#include "ir/opcodes.h"

namespace spvshrink::analysis {

// Memory objects that may overlap. Accesses to different locations never do.
using Location = ir::Handle<struct LocationTag>;

inline bool is_memory_object(const ir::Instruction& instruction) {
  return ir::is_variable(instruction.opcode) || instruction.is(ir::Op::OpFunctionParameter);
}

// Sorts pointers and storage images into locations. This is the first half of `Memory`, which is the analysis to ask.
//
// One location holds: what a phi or select may choose from; resources on one binding; everything decorated Aliased;
// parameters that some call gives the same object, and a parameter with the global that it is given; and all that a
// pointer of unknown origin can reach (physical pointers, buffers next to them, and objects whose address is stored).
class Aliases {
 public:
  explicit Aliases(const ir::Context& context);

  // Above every location.
  size_t limit() const { return sets_.size(); }
  Location unknown() const { return find(Location(0)); }
  // Invalid for what is neither a pointer nor a storage image.
  Location location(ir::Id pointer) const;
  ir::Id root(ir::Id pointer) const;
  bool is_global(Location location) const { return sets_[find(location)].global; }
  bool is_single_object(Location location) const { return sets_[find(location)].objects == 1; }

  Location find(Location location) const;
  void merge(Location a, Location b);

 private:
  struct Set {
    Location parent;
    uint32_t objects = 0;
    bool global = false;
  };

  Location add_set(uint32_t objects, bool global);
  void number_pointers();
  void follow_flow(ir::Index index, std::vector<Location>& contents);
  void find_roots();
  void merge_resources();
  void merge_parameters();
  void merge_arguments(ir::Index call, ir::FunctionId callee);

  const ir::Context& context_;
  mutable std::vector<Set> sets_;
  std::vector<Location> set_of_;  // This and the next are per instruction.
  std::vector<ir::Id> roots_;
};

}  // namespace spvshrink::analysis
