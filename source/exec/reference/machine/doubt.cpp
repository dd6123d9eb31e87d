// How the machine goes on from a branch or an address that is undecided.
//
// It takes the way of the nominal execution, but first makes undecided all that any way may write. Until the ways have
// met again the lane is in doubt, and whatever it stores is undecided too. There, so is each value that it has computed
// since. What the other executions do is thereby covered without running them.
#include <utility>

#include "exec/reference/machine/machine.h"
#include "reflect/source_places.h"

namespace spvshrink::exec::reference {

void Machine::start_doubt(Lane lane) {
  const DependentCode& code = dependent_code_.after(block_);
  has_doubts_ = true;
  resources.course.has_open_branch = true;
  resources.course.has_open_loop |= (code.may_kill ? dependent_code_.whole_shader() : code).has_loop;
  lanes_[lane].doubt = &code;
  lanes_[lane].may_emit_otherwise |= code.has_emit;
  lanes_[lane].doubt_depth = frames_.size();
  if (code.has_barrier)
    resources.give_up("whether a barrier is reached depends on rounding or timing, at " +
                      reflect::describe_instruction(program.module, program.blocks[block_].body.back().source));
  const bool has_effects = !lanes_[lane].is_surely_helper();
  if (code.has_atomic && has_effects) resources.contention.anywhere = true;
  blur_writes(code, lane);
  if (!code.may_kill) return;
  // Its doubt never ends, and covers the rest of the shader.
  lanes_[lane].may_be_killed = has_effects;
  lanes_[lane].doubt_depth = 0;
  blur_writes(dependent_code_.whole_shader(), lane);
}

void Machine::blur_writes(const DependentCode& code, Lane lane) {
  if (code.writes_anywhere) return blur_everything(lane);
  std::vector<Lane> others = std::exchange(active_, {lane});
  bool has_addresses = true;
  try {
    for (const Step* step : code.addressing) step->run(*this, *step);
  } catch (const Fault&) {
    has_addresses = false;  // It is on a way that the nominal execution may not take.
  }
  active_.swap(others);
  for (const DependentCode::Write& write : code.writes) {
    const bool is_known = has_addresses && write.pointer.type != nullptr && value(write.pointer, lane).exact();
    if (!is_known && !write.is_plainly_in_bounds && may_have_stray_indices()) return blur_everything(lane);
    const Value& pointer = value(is_known ? write.pointer : write.root, lane);
    if (pointer.undefined()) continue;
    const Pointer target = Pointer::of(pointer);
    if (!pointer.exact()) {
      blur(pointer, 0, lane);
    } else if (!is_known) {
      blur_object(target.object, 0, UINT64_MAX, lane);
    } else if (!program.objects[target.object].has_layout) {
      blur(pointer, write.pointer.type->element->size, lane);
    } else {
      for (const Placement& scalar : program.types.placements(*write.pointer.type->element, target.matrix_layout))
        blur_object(target.object, target.offset + scalar.offset, target.offset + scalar.offset + scalar.size, lane);
    }
  }
}

void Machine::blur(const Value& pointer, uint64_t extent, Lane lane) {
  const Pointer target = Pointer::of(pointer);
  if (pointer.exact()) return blur_object(target.object, target.offset, target.offset + extent, lane);
  if (!std::isfinite(pointer.high)) return blur_everything(lane);
  blur_object(target.object, static_cast<uint64_t>(pointer.low), static_cast<uint64_t>(pointer.high), lane);
}

void Machine::blur_object(uint32_t object, uint64_t offset, uint64_t end, Lane lane) {
  const Object& blurred = program.objects[object];
  if (blurred.kind != Object::Kind::Local && lanes_[lane].is_surely_helper()) return;
  work_since_check_ +=
      blurred.kind == Object::Kind::Descriptors ? UINT32_MAX : std::min<uint64_t>(end - offset, size_of(object));
  if (memories_[object] != nullptr) return memories_[object]->blur(offset, end);
  for (uint32_t element = 1; blurred.kind == Object::Kind::Descriptors && element <= blurred.resource->count; ++element)
    if (memories_[object + element] != nullptr) memories_[object + element]->blur(0, UINT64_MAX);
  const std::span<Value> scalars = values(blurred.storage, lane);
  for (uint64_t at = offset; at < std::min<uint64_t>(end, scalars.size()); ++at)
    scalars[at] = made_undecided(scalars[at]);
}

void Machine::blur_everything(Lane lane) {
  for (uint32_t object = 0; object < program.objects.size(); ++object) {
    // The variables of a function that is not running share their registers with those that are.
    const ir::FunctionId owner = program.module.function_of(program.module.index_of(program.objects[object].variable));
    const auto is_running = [&](const Frame& frame) {
      return frame.call == nullptr ? owner == program.module.function_named(program.shader.function)
                                   : owner == (*frame.call)[ir::Call::callee_at].literal();
    };
    if (!owner.valid() || std::ranges::any_of(frames_, is_running)) blur_object(object, 0, UINT64_MAX, lane);
  }
}

void Machine::end_doubts_at(const Block& block) {
  for (const Lane lane : active_) {
    LaneState& arrived = lanes_[lane];
    if (arrived.doubt == nullptr || arrived.doubt_depth != frames_.size() || arrived.doubt->join != block.id) continue;
    for (const Register& computed : arrived.doubt->values)
      for (Value& scalar : values(computed, lane)) scalar = made_undecided(scalar);
    arrived.doubt = nullptr;
  }
}

}  // namespace spvshrink::exec::reference
