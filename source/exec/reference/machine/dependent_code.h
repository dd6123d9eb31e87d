#pragma once

#include <optional>

#include "exec/reference/machine/program.h"

namespace spvshrink::exec::reference {

// What may or may not run, depending on a branch.
struct DependentCode {
  struct Write {
    Register root;     // The variable or parameter that is written to.
    Register pointer;  // Into it, if that is known at the branch once `addressing` has run.
    bool is_plainly_in_bounds = true;
  };

  ir::BlockId join;              // Where all ways meet again. Invalid if that is only after the function.
  std::vector<Register> values;  // Computed on the way, or chosen by a phi at the join.
  std::vector<Write> writes;
  std::vector<const Step*> addressing;  // They give the same result wherever on the way they run.
  bool writes_anywhere = false;         // Through a pointer of unknown origin.
  bool has_barrier = false;
  bool has_atomic = false;
  bool has_loop = false;
  bool has_emit = false;
  bool may_kill = false;
};

// Whether the instruction hands vertices, primitives or workgroups to the next stage, or says how many there are.
bool is_emit(Op opcode);
bool is_discard(Op opcode);

// Works on demand, since most runs decide every branch.
class DependentCodeFinder {
 public:
  explicit DependentCodeFinder(const Program& program) : program_(program) {}

  // For the branch that ends this block of the program.
  const DependentCode& after(uint32_t block);
  // Its writes to global variables.
  const DependentCode& whole_shader();

 private:
  const Program& program_;
  std::unordered_map<uint32_t, DependentCode> found_;
  std::optional<DependentCode> whole_;
};

}  // namespace spvshrink::exec::reference
