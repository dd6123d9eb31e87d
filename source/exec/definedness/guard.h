#pragma once

#include <set>
#include <unordered_set>

#include "exec/definedness/fixed_parts.h"
#include "exec/definedness/hazards.h"

namespace spvshrink::definedness {

// The guard keeps a reduction from adding undefined behaviour. A hazard is a place where it cannot rule that out. A
// candidate may keep a hazard that the input has, but only with the same fingerprint, which is a hash of all that
// decides it. The candidate then goes wrong on exactly the data on which the input did.
class Guard {
 public:
  // For the entry point of this name, or for all if it is empty.
  Guard(const ir::Context& input, std::string entry, Launch launch);

  // For a test that runs the shader in a way that we do not know. It takes the input to be free of races and of
  // accesses out of bounds, and assumes as many workgroups and as small buffers as that allows.
  static Guard for_unknown_launch(const ir::Context& input, const std::string& entry);

  // The entry points keep their stages and names and the resources their bindings, the fixed parts stay, and nothing is
  // added to the hazards. Any number of threads may call it, each with its own context.
  bool admits(const ir::Context& candidate) const;

  // All of that but the hazards.
  bool keeps_frame(const ir::Context& candidate) const;

  // What cannot be ruled out in a module.
  Report inspect(const ir::Context& module) const;

 private:
  std::vector<ir::Index> entry_points(const ir::Context& module) const;

  std::string entry_;
  Launch launch_;
  std::set<std::pair<spv::ExecutionModel, std::string>> entry_points_;
  std::set<Binding> bindings_;
  FixedParts fixed_;
  std::unordered_set<uint64_t> tolerated_;
  bool too_many_invocations_ = false;
};

}  // namespace spvshrink::definedness
