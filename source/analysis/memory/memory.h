#pragma once

#include <span>
#include <vector>

#include "analysis/memory/aliases.h"

namespace spvshrink::analysis {

// An instruction's use of one location.
struct Access {
  Location location;
  // The pointer or image among the operands. None where a callee reaches a global by itself.
  ir::Id pointer = ir::Id::None;
  bool reads = false;
  bool writes = false;
  // Whether the access spans the whole location. For a store, that means that it overwrites all of it.
  bool whole = false;
  // For a call, what the callee knows this memory as.
  Location in_callee = {};
};

// What an instruction does besides its accesses. A call has the effects of all that it may run.
struct Effects {
  bool is_volatile = false;
  bool atomic = false;
  // Nothing may move across it: a barrier, a demote, an atomic that acquires or releases, an emitted vertex, a call
  // that may not return, or any side effect that is not modelled.
  bool barrier = false;
  // Its result depends on which invocations run it together: a subgroup operation, a derivative, an implicit LOD.
  bool convergent = false;

  bool any() const { return is_volatile || atomic || barrier || convergent; }
  Effects& operator|=(const Effects& other);
};

enum class Overlap : uint8_t { None, Possible, Covered };

// What each instruction reads and writes. It errs toward dependence.
class Memory {
 public:
  explicit Memory(const ir::Context& context);

  // For a call, these leave out the callee's own variables and globals that nothing writes.
  std::span<const Access> accesses(ir::Index index) const { return accesses_[index]; }
  Effects effects(ir::Index index) const { return index < effects_.size() ? effects_[index] : Effects(); }
  bool writes(ir::Index index) const;
  // The memory that a function shares with its callers: one entry per location, without pointers.
  std::span<const Access> summary(ir::FunctionId function) const { return summaries_[function]; }
  // Whether the summary says all. It does not for imported and recursive functions, whose calls are barriers.
  bool summarized(ir::FunctionId function) const { return function.valid() && summarized_[function]; }

  // The variable or parameter that a pointer or storage image leads into, or None if that can vary or is unknown.
  ir::Id root(ir::Id pointer) const { return aliases_.root(pointer); }
  // Invalid for what is neither a pointer nor a storage image. See `Aliases` for what shares a location.
  Location location(ir::Id pointer) const { return aliases_.location(pointer); }
  size_t location_limit() const { return aliases_.limit(); }
  // Whether more than one function can name the location.
  bool is_global(Location location) const { return aliases_.is_global(location); }
  // Whether nothing else overlaps the location's one object, so that subscripts alone tell its accesses apart.
  bool is_single_object(Location location) const { return aliases_.is_single_object(location); }
  // Whether any instruction writes the location.
  bool is_written(Location location) const { return written_[location]; }

  // How much of what `part` points to lies in what `whole` points to, judging by locations and constant indices.
  // Both belong to one function.
  Overlap overlap(ir::Id part, ir::Id whole) const;
  bool may_alias(ir::Id a, ir::Id b) const { return overlap(a, b) != Overlap::None; }

 private:
  using Accesses = std::vector<Access>;

  void find_direct_accesses(ir::Index index, Accesses& found) const;
  void find_call_accesses(const ir::Instruction& call, Accesses& found) const;
  Effects direct_effects(ir::Index index, std::span<const Access> found) const;
  void find_volatile_objects();
  void find_written_globals();
  void summarize(ir::FunctionId function, size_t capacity, std::vector<Effects>& function_effects);
  void combine_by_location(Accesses& list) const;
  void record_accesses();

  const ir::Context& context_;
  Aliases aliases_;
  Grouped<Access> accesses_;
  std::vector<Effects> effects_;
  std::vector<Accesses> summaries_;
  std::vector<bool> summarized_;
  std::vector<bool> written_;  // This and the next are per location.
  std::vector<bool> volatile_;
};

// Whether other invocations can see memory of this storage class.
bool is_shared_storage(spv::StorageClass storage);

}  // namespace spvshrink::analysis
