#include "exec/data_search/access_tracer.h"

#include <algorithm>
#include <cmath>

#include "exec/reference/instructions/images.h"
#include "support/float_bits.h"

namespace spvshrink::exec::data_search {
namespace {

// The image operands that choose a mip level.
std::array<const Register*, 3> level_operands(const Step& step) {
  const bool has_third = spirv::has(step.opcode, spirv::Trait::ComparesDepth) || step.is(Op::OpImageGather) ||
                         step.is(Op::OpImageSparseGather);
  const reference::ImageOperands extra(step, has_third ? 3 : 2);
  return {extra.lod, extra.bias, extra.min_lod};
}

const reference::BoundMemory& bound_memory(Machine& machine, uint32_t object) {
  return machine.program.objects[object].kind == Object::Kind::Addressed
             ? *machine.resources.addressed()[object - machine.program.first_addressed]
             : *machine.bound_to(object);
}

// Then it cannot be seen where the store went.
bool stores_what_was_there(Machine& machine, const AccessTracer::Access& access) {
  if (machine.program.objects[access.place.object].kind == Object::Kind::Workgroup) return false;
  const reference::BoundMemory& bound = bound_memory(machine, access.place.object);
  const Field field = bound.described.image ? bound.channel_at(access.place.offset)
                                            : Field{access.place.offset, 0, static_cast<uint8_t>(8 * access.size)};
  return field.end() <= bound.described.before.size() &&
         read_field(bound.described.before, field) == access.scalar.bits;
}

}  // namespace

const Type& scalar_loaded_by(const reference::Program& program, const Step& step, size_t scalar) {
  const Type& type = *step.result.type;
  if (type.width != 0) return type;
  const std::vector<reference::Placement>& scalars = program.types.placements(type, 0);
  return scalar < scalars.size() ? *scalars[scalar].type : type;
}

// The addresses of all lanes count, so that what is learnt of one datum is learnt of its fellows.
void AccessTracer::finish_step(Machine& machine, const Step& step, std::span<const Lane> active) {
  if (!std::ranges::is_sorted(accesses_, {}, &Access::lane)) std::ranges::stable_sort(accesses_, {}, &Access::lane);
  for (size_t at = 0, first = 0; at < accesses_.size(); ++at) {
    if (accesses_[at].lane != accesses_[first].lane) first = at;
    resolve(machine, step, accesses_[at], at - first, active);
  }
}

std::span<const AccessTracer::Access> AccessTracer::of(Lane lane) const {
  return {std::ranges::lower_bound(accesses_, lane, {}, &Access::lane),
          std::ranges::upper_bound(accesses_, lane, {}, &Access::lane)};
}

bool AccessTracer::is_unused_level(const Step& step, Lane lane, NodeId operand, const Access& access) {
  if (access.datum == kNoDatum || !trace_.lack_levels.contains(trace_.data[access.datum].slot) ||
      !spirv::has(step.opcode, spirv::Trait::Texture))
    return false;
  return std::ranges::any_of(level_operands(step), [&](const Register* level) {
    return level != nullptr && recorder_.shadow.of(*level, lane).front() == operand;
  });
}

void AccessTracer::resolve(Machine& machine, const Step& step, Access& access, size_t ordinal,
                           std::span<const Lane> active) {
  const reference::SharedMemory* cells = machine.memory_of(access.place.object);
  const bool is_followed = std::ranges::binary_search(active, access.lane);
  const Cell cell = cells->identity(access.place.offset);
  const Object::Kind kind = recorder_.program->objects[access.place.object].kind;
  if (access.writes) return add_store(machine, step, access, is_followed, ordinal);
  if (const auto stored = stored_.find(cell); stored != stored_.end() || kind == Object::Kind::Workgroup) {
    // What a lane that is not followed stored is like what one that is did.
    access.node =
        stored != stored_.end() && stored->second != kNoNode ? stored->second : stored_[{cell.first, UINT32_MAX}];
    return;
  }
  const bool is_sample =
      spirv::has(step.opcode, spirv::Trait::Texture) && !step.is(Op::OpImageFetch) && !step.is(Op::OpImageSparseFetch);
  if (step.result.type == nullptr || (is_sample && (!is_followed || ordinal >= 4))) return;

  Field field{access.place.offset, 0, static_cast<uint8_t>(8 * access.size),
              encoding_of(scalar_loaded_by(machine.program, step, ordinal))};
  if (kind == Object::Kind::Push) {
    if (trace_.memories.contains(kPushSlot) ||
        recorder_.note_memory({.slot = kPushSlot, .before = recorder_.start.push}))
      access.datum = recorder_.datum_at(kPushSlot, field, access.scalar.bits, recorder_.site_of(step.source), ordinal);
    return;
  }
  const reference::BoundMemory& bound = bound_memory(machine, access.place.object);
  const Memory& memory = bound.described;
  if (memory.image) field = bound.channel_at(access.place.offset);
  if (field.end() > memory.before.size() || !recorder_.note_memory(memory)) return;
  access.datum =
      recorder_.datum_at(memory.slot, field, read_field(memory.before, field), recorder_.site_of(step.source), ordinal);
  if (is_sample && memory.image->levels == 1 && has_computed_level(step, access.lane))
    trace_.lack_levels.insert(memory.slot);
}

bool AccessTracer::has_computed_level(const Step& step, Lane lane) {
  return std::ranges::any_of(level_operands(step), [&](const Register* level) {
    return level != nullptr && recorder_.shadow.of(*level, lane).front() != kNoNode;
  });
}

void AccessTracer::add_store(Machine& machine, const Step& step, const Access& access, bool is_followed,
                             size_t ordinal) {
  const Cell cell = machine.memory_of(access.place.object)->identity(access.place.offset);
  const size_t value_at = step.is(Op::OpImageWrite) ? ir::ImageWrite::texel_at : ir::Store::value_at;
  const bool is_plain = (step.is(Op::OpStore) || step.is(Op::OpImageWrite)) && ordinal < step[value_at].size;
  const NodeId node = stored_[cell] =
      is_followed && is_plain ? recorder_.shadow.of(step[value_at], access.lane)[ordinal] : kNoNode;
  if (node != kNoNode) stored_[{cell.first, UINT32_MAX}] = node;
  if (!is_followed || access.scalar.state > State::Ranged) return;
  const bool shows_address = is_plain && !stores_what_was_there(machine, access);
  for (size_t operand = 0; operand < value_at && shows_address; ++operand)
    for (const NodeId address : recorder_.shadow.of(step[operand], access.lane)) recorder_.add_output(address, {});
  const Object& object = recorder_.program->objects[access.place.object];
  if (object.kind == Object::Kind::Workgroup && !object.is_captured) return;

  // A normalized format hides what lies beyond its range.
  const Node& number = trace_.nodes[node];
  const bool is_saturated =
      step.is(Op::OpImageWrite) && number.kind == Node::Kind::Float &&
      std::fabs(float_from_bits(access.scalar.bits, 32) - number.value) > 0.01 * (1 + number.fault_size);
  if (!is_saturated) return recorder_.add_output(node, access.scalar);
  trace_.wishes.try_emplace(hash_combine(recorder_.site_of(step.source), ordinal),
                            Wish{{{{node}}}, 0.5 - number.value, true});
}

}  // namespace spvshrink::exec::data_search
