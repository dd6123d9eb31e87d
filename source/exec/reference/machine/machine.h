#pragma once

#include <span>

#include "exec/reference/machine/convergence.h"
#include "exec/reference/machine/dependent_code.h"
#include "exec/reference/machine/parameter_aliases.h"
#include "exec/reference/machine/program.h"
#include "exec/reference/machine/resources.h"

namespace spvshrink::exec::reference {

// What the machine knows of an invocation besides its values.
struct LaneState {
  bool is_surely_helper() const { return is_helper && !may_be_killed; }

  uint32_t next_block = 0;
  uint32_t previous_block = 0;
  bool is_helper = false;  // It only serves derivatives, and its stores have no effect.
  bool is_killed = false;
  bool may_be_killed = false;  // Another execution may differ in the two above.
  bool is_on_seam = false;     // A pixel of its quad may go to either of two triangles, and the helpers differ with it.
  bool has_unsure_quad = false;  // In another execution, its neighbours may hold other values.
  bool may_emit_otherwise = false;
  std::array<uint32_t, 2> pixel = {};
  // A lane is "in doubt" from an undecided branch until all its ways have met again (doubt.cpp).
  const DependentCode* doubt = nullptr;
  size_t doubt_depth = 0;  // The number of frames at that branch.
};

// Runs a group of invocations in lockstep: a workgroup, or some quads or vertices.
//
// The lanes at the earliest block in structured order run, and the others wait. So lanes meet again at every merge
// block and continue target. That is one legal execution, and `Convergence` knows how much of it holds for all.
class Machine {
 public:
  Machine(const Program& code, Resources& shared);

  // Starts a group: nothing is left of the variables of the one before. The caller then sets the inputs.
  void start_group(uint32_t lanes);
  // Throws a Fault or a Refusal.
  void run_group();

  // For the handlers of instructions.

  std::span<const Lane> active() const { return active_; }  // In ascending order.
  uint32_t group_size() const { return static_cast<uint32_t>(lanes_.size()); }
  LaneState& state(Lane lane) { return lanes_[lane]; }
  uint32_t previous_block(Lane lane) const { return lanes_[lane].previous_block; }

  std::span<Value> values(const Register& place, Lane lane) {
    return {registers_.data() + place.base + size_t{lane} * place.stride, place.size};
  }
  // A scalar stands for each component.
  Value& value(const Register& place, Lane lane, uint32_t component = 0) {
    return registers_[place.base + size_t{lane} * place.stride + (component < place.size ? component : 0)];
  }
  void copy(const Register& from, const Register& to, Lane lane) {
    std::copy_n(values(from, lane).begin(), std::min(from.size, to.size), values(to, lane).begin());
  }
  // For all active lanes.
  void copy(const Register& from, const Register& to);
  bool is_uniform(const Register& operand) const;
  bool may_have_doubts() const { return has_doubts_; }
  // The scalars of a variable that each invocation has for itself.
  std::span<Value> variable(ir::Id id, Lane lane) {
    return values(program.objects[program.object_of(id)].storage, lane);
  }

  Access access(const Step& step, Lane lane, bool is_private = false) const {
    return {resources.ordering.invocation(lane), resources.ordering.now(), is_private ? 1U : 0U, step.source};
  }
  [[noreturn]] void fail(const Step& step, Lane lane, const std::string& what) const;
  // `use` is what the value reaches.
  const Value& defined(const Value& operand, const Step& step, Lane lane, const char* use) const {
    if (operand.undefined()) throw undefined_use(operand, use, access(step, lane));
    return operand;
  }

  // Vulkan shades a vertex or a fragment at least once, so an invocation may meet its own stores from another time.
  bool may_repeat() const { return !has_workgroups(program.shader.stage); }
  // For when the lane learns something that depends on whether it is a helper.
  void note_helper_dependence(Lane lane);
  // One scalar of a buffer, an image or a workgroup's variable. Both throw a Fault at a race. `stated` is what the
  // instruction's operands say, which counts only under the Vulkan memory model.
  Value load(const Step& step, Lane lane, Pointer place, uint32_t size, Sharing stated);
  void store(const Step& step, Lane lane, Pointer place, uint32_t size, Sharing stated, const Value& scalar);
  // Whether `value` is what earlier groups of the draw had at this dynamic instance. `part` tells operands apart.
  bool is_as_in_earlier_groups(const Step& step, uint64_t part, uint64_t value);

  // Nothing for an object that is not shared, or a sampler.
  SharedMemory* memory_of(uint32_t object) const { return memories_[object]; }
  BoundMemory* bound_to(uint32_t object) const { return resources.at(program.objects[object].slot); }
  // In the units of the object's offsets.
  uint32_t size_of(uint32_t object) const {
    return memories_[object] != nullptr ? memories_[object]->shape().size : program.objects[object].storage.size;
  }
  // Whether another execution may use an index that is unlike any of ours, and so out of bounds. What only the order of
  // atomics leaves open does not count, since each order deals out the same slots of a list.
  bool may_have_stray_indices() const {
    return resources.has_integers_left_open_by_floats || (program.uses_subgroups && !knows_subgroups);
  }
  // Makes undecided all that a pointer may point to. It has `extent` in the object's units, if it is exact.
  void blur(const Value& pointer, uint64_t extent, Lane lane);

  const Program& program;
  Resources& resources;
  const uint32_t subgroup_size;
  const bool knows_subgroups;  // Otherwise ours are only one way in which a device may form them.
  Convergence convergence;
  ParameterAliases parameter_aliases;
  std::function<void(const Step&, Lane)> on_emit;  // For the stages that have such instructions.

 private:
  static constexpr uint32_t kNoBlock = ~uint32_t{0};

  struct Frame {
    const Step* call = nullptr;  // None for the entry point.
    uint32_t calling_block = 0;
    size_t first_lane = 0;  // Those that made the call, in `callers_`.
  };

  Request request(const Step& step, Lane lane, Pointer place, Sharing stated) const;
  bool repeats_output(const Step& step, Lane lane, Pointer place, const Value& scalar);
  // Once for all active lanes, if their operands are the same.
  void execute(const Step& step);
  void run_step(const Step& step);
  void note_open_integers(const Register& result);
  void run_steps(const std::vector<Step>& steps);
  void reset_workgroup_memory();
  // Each returns the step to go on with; none when the group has finished.
  const Step* enter_earliest_block();
  const Step* call(const Step& step);
  const Step* finish_call();
  void leave_block(const Step& terminator);
  Value condition_of(const Step& branch, Lane lane);
  uint32_t successor(const Step& branch, Lane lane);

  void start_doubt(Lane lane);
  void blur_writes(const DependentCode& code, Lane lane);
  void blur_object(uint32_t object, uint64_t offset, uint64_t end, Lane lane);
  void blur_everything(Lane lane);
  void end_doubts_at(const Block& block);

  std::vector<Value> registers_;
  std::vector<SharedMemory*> memories_;  // By object.
  std::vector<std::unique_ptr<SharedMemory>> workgroup_memories_;
  std::vector<LaneState> lanes_;
  std::vector<Lane> active_;
  std::vector<Lane> one_lane_;
  std::vector<Lane> callers_;
  std::vector<Frame> frames_;
  std::unordered_map<uint64_t, uint64_t> uniform_values_;
  std::map<uint64_t, std::vector<Access>> repeated_outputs_;  // By the bits of their pointers.
  std::vector<bool> is_reached_;                              // By block.
  uint32_t block_ = 0;
  size_t work_since_check_ = 0;
  bool has_doubts_ = false;
  DependentCodeFinder dependent_code_;
};

}  // namespace spvshrink::exec::reference
