// Instructions that compute pointers, and device addresses.
#include "exec/reference/instructions/pointers.h"

#include <fmt/core.h>
#include <algorithm>

#include "exec/addresses.h"
#include "exec/reference/instructions/handlers.h"
#include "exec/reference/instructions/memory.h"
#include "exec/reference/machine/plain_bounds.h"
#include "ir/queries.h"
#include "ir/text.h"
#include "reflect/bindings.h"
#include "reflect/source_places.h"

namespace spvshrink::exec::reference {
namespace {

// Offsets from here on may wrap around in a device's 32 bits.
constexpr int64_t kFarOffset = int64_t{1} << 31;

// `start` is where the access begins, in a buffer that promises `robustness`.
Overrun buffer_overrun(const Machine& machine, uint32_t object, int64_t start, Robustness robustness, bool is_exact) {
  // Vulkan lets a device round the size up to these.
  const int64_t unit = machine.program.objects[object].resource->kind == DescriptorKind::UniformBuffer ? 256 : 4;
  const int64_t size = machine.size_of(object);
  const bool is_beyond = is_exact && start >= (size + unit - 1) / unit * unit && start < kFarOffset;
  return {.robustness = is_beyond ? robustness : std::min(robustness, Robustness::Bounded),
          .is_near = robustness == Robustness::Bounded && (!is_exact || (start > -16 && start < size + 16))};
}

// A pointer on its way down a type.
class Descent {
 public:
  Descent(Machine& machine, const Step& step, const Value& base)
      : machine_(machine), step_(step), result_(base), pointer_(Pointer::of(base)), type_(step[0].type->element) {}

  bool has_ended() const { return result_.undefined(); }
  Value finish() {
    if (!has_ended()) result_.bits = pointer_.bits();
    return result_;
  }

  // The Element operand of an OpPtrAccessChain.
  void move_by(const Value& element, int64_t count) {
    const Object& object = machine_.program.objects[pointer_.object];
    const uint32_t size = machine_.size_of(pointer_.object);
    const int64_t stride = object.has_layout ? step_[0].type->stride : type_->size;
    if (stride == 0 && count != 0) unsupported("the reference cannot step a pointer that has no ArrayStride");
    if (!element.exact()) spread(0, size);
    if (!element.exact() && machine_.may_have_stray_indices()) spread_everywhere();
    if (!result_.exact() && std::isfinite(result_.high)) {
      result_.low = 0;
      result_.high = size;
    }
    const int64_t offset = pointer_.offset + std::clamp<int64_t>(count, -INT32_MAX, INT32_MAX) * stride;
    if (offset < 0 || offset > size) return leave_memory(0, 0, offset, stride, true);
    pointer_.offset = static_cast<uint32_t>(offset);
  }

  void enter(const Register& operand, const Value& index) {
    const int64_t number = signed_value(index, operand);
    const Object& object = machine_.program.objects[pointer_.object];
    if (type_->is(Op::OpTypeStruct)) {
      const Member& member = type_->members[index.bits];
      pointer_.offset += object.has_layout ? member.offset : member.first;
      pointer_.matrix_layout = object.has_layout ? member.matrix_layout : 0;
      type_ = member.type;
      return;
    }
    uint64_t count = type_->count;
    const bool is_unsized = count == 0;
    if (object.kind == Object::Kind::Descriptors) {
      if (count == 0) count = object.resource->count;
      if (!index.exact()) spread_everywhere();
      if (static_cast<uint64_t>(number) >= count) {
        Overrun overrun{number, count};
        if (is_unsized && number > 0)
          overrun.shortage = {Shortage::Of::Descriptors, object.slot, static_cast<uint64_t>(number) + 1};
        return leave_bounds(overrun);
      }
      pointer_.object += 1 + static_cast<uint32_t>(number);
    } else {
      const uint32_t size = machine_.size_of(pointer_.object);
      const uint64_t stride =
          object.has_layout ? machine_.program.types.byte_stride(*type_, pointer_.matrix_layout) : type_->element->size;
      // The last element of a runtime array needs no padding, so the access itself is checked against the end.
      if (count == 0) count = (size - std::min(size, pointer_.offset) + stride - 1) / std::max<uint64_t>(stride, 1);
      const bool is_interleaved = pointer_.matrix_layout != 0 && type_->is(Op::OpTypeMatrix);
      if (!index.exact()) spread(pointer_.offset, is_interleaved ? size : pointer_.offset + count * stride);
      if (!index.exact() && machine_.may_have_stray_indices() &&
          !is_plainly_below(machine_.program.module, operand.id, count))
        spread_everywhere();
      const int64_t offset =
          pointer_.offset + std::clamp<int64_t>(number, -INT32_MAX, INT32_MAX) * static_cast<int64_t>(stride);
      if (static_cast<uint64_t>(number) >= count)
        return leave_memory(number, count, offset, static_cast<int64_t>(stride), is_unsized);
      pointer_.offset = static_cast<uint32_t>(offset);
    }
    type_ = type_->element;
  }

 private:
  // An undecided pointer keeps the offsets that it can reach.
  void spread(uint64_t offset, uint64_t end) {
    if (result_.exact())
      result_ = {.low = static_cast<double>(offset), .high = static_cast<double>(end), .state = State::Undecided};
  }

  void spread_everywhere() { result_ = undecided_value(0); }

  void leave_bounds(const Overrun& overrun) {
    result_ = machine_.resources.overruns.pointer_for(overrun, step_.source);
  }

  // An array of a fixed length may be taken at its word, so not even robust access promises zeros beyond it.
  void leave_memory(int64_t index, uint64_t count, int64_t offset, int64_t stride, bool is_unsized) {
    const bool promises_bounds = step_.is(Op::OpInBoundsAccessChain) || step_.is(Op::OpInBoundsPtrAccessChain);
    const bool is_outside = offset < 0 || offset >= machine_.size_of(pointer_.object);
    Overrun overrun;
    if (machine_.program.objects[pointer_.object].kind == Object::Kind::Descriptor && is_outside && !promises_bounds)
      overrun = buffer_overrun(machine_, pointer_.object, offset, machine_.resources.guarantees.buffers,
                               result_.exact() && is_unsized);
    overrun.index = index;
    overrun.count = count;
    if (is_unsized && offset >= 0 && index >= 0)
      overrun.shortage = shortage_of(machine_, pointer_.object, static_cast<uint64_t>(offset + stride));
    leave_bounds(overrun);
  }

  Machine& machine_;
  const Step& step_;
  Value result_;
  Pointer pointer_;
  const Type* type_;
};

void require_uniform_push_indices(Machine& machine, const Step& step) {
  const Value& base = machine.value(step[ir::AccessChain::base_at], machine.active().front());
  if (base.undefined() || machine.program.objects[Pointer::of(base).object].kind != Object::Kind::Push) return;
  const Type* type = step[ir::AccessChain::base_at].type->element;
  for (size_t at = 1; at < step.operands.size(); ++at) {
    const auto index = [&](Lane lane) {
      const Value& value = machine.value(step[at], lane);
      return value.undefined() ? std::nullopt : std::optional(value.bits);
    };
    if (type->is(Op::OpTypeArray) && step[at].stride != 0 && !is_dynamically_uniform(machine, step, at, index))
      machine.fail(step, machine.active().front(), "an index into push constants differs between invocations");
    type = type->is(Op::OpTypeStruct) ? type->members[machine.value(step[at], 0).bits].type : type->element;
  }
}

void access_chain(Machine& machine, const Step& step) {
  const bool has_element = !ir::is_access_chain(step.opcode);
  if (!has_element) require_uniform_push_indices(machine, step);
  for_each_component(machine, step, [&](Lane lane, uint32_t) {
    const Value& base = machine.value(step[ir::AccessChain::base_at], lane);
    if (step.result.type->is_address && !base.undefined() && Pointer::of(base).object == 0) return undecided_value(0);
    Descent descent(machine, step, base);
    for (size_t at = 1; at < step.operands.size() && !descent.has_ended(); ++at) {
      const Value& index = machine.value(step[at], lane);
      if (index.undefined()) return Value{.bits = index.bits, .state = State::Undefined};
      if (at == 1 && has_element) {
        descent.move_by(index, signed_value(index, step[at]));
      } else {
        descent.enter(step[at], index);
      }
    }
    return descent.finish();
  });
}

void array_length(Machine& machine, const Step& step) {
  const Member& array = step[0].type->element->members.back();
  const reflect::RuntimeArray layout{array.offset, std::max(array.type->stride, 1U)};
  for_each_component(machine, step, [&](Lane lane, uint32_t) {
    const Value& pointer = machine.value(step[0], lane);
    return integer_value(layout.length_in(machine.size_of(target_of(machine, step, lane, pointer).object)),
                         pointer.exact());
  });
}

// Whether both offsets are those of elements of one array within `whole`, or of its end. `pointer` has their type and
// stride.
bool are_in_one_array(const Type& whole, const Type& pointer, bool has_layout, uint64_t low, uint64_t high) {
  for (const Type* type = &whole;;) {
    uint64_t start = 0;
    if (type->is(Op::OpTypeStruct)) {
      const Type* holder = nullptr;
      for (const Member& member : type->members)
        if (const uint64_t offset = has_layout ? member.offset : member.first; offset <= low && offset >= start)
          std::tie(holder, start) = std::pair(member.type, offset);
      if (holder == nullptr) return false;
      type = holder;
    } else {
      if (!type->is(Op::OpTypeArray) && !type->is(Op::OpTypeRuntimeArray)) return false;
      const uint64_t stride = has_layout ? type->stride : type->element->size;
      if (stride == 0 || (type->count != 0 && high > type->count * stride)) return false;
      if (type->element == pointer.element)
        return (!has_layout || stride == pointer.stride) && low % stride == 0 && high % stride == 0;
      start = low - low % stride;
      type = type->element;
    }
    low -= start;
    high -= start;
  }
}

// Memory behind a device address has no type of its own, so any of it may be an array.
bool may_be_subtracted(const Machine& machine, const Type& pointer, Pointer a, Pointer b) {
  const Program& program = machine.program;
  const Object& object = program.objects[a.object];
  const auto holds_both = [&](ir::Id whole) {
    return are_in_one_array(program.types[whole], pointer, object.has_layout, std::min(a.offset, b.offset),
                            std::max(a.offset, b.offset));
  };
  if (object.resource == nullptr)
    return object.variable == ir::Id::None || holds_both(program.shader.pointee(object.variable));
  return std::ranges::any_of(object.resource->variables, [&](ir::Id variable) {
    return holds_both(reflect::descriptor_type(program.module, variable).result);
  });
}

// OpPtrEqual, OpPtrNotEqual and OpPtrDiff.
void relate_pointers(Machine& machine, const Step& step) {
  for_each_component(machine, step, [&](Lane lane, uint32_t) {
    Inheritance from;
    const Pointer a = Pointer::of(from(machine.value(step[0], lane)));
    const Pointer b = Pointer::of(from(machine.value(step[1], lane)));
    if (from.undefined()) return from.result(0);
    const SharedMemory* memory = machine.memory_of(a.object);
    const bool is_one_memory = a.object == b.object || (memory != nullptr && memory == machine.memory_of(b.object));
    if (!step.is(Op::OpPtrDiff))
      return from.result((is_one_memory && a.offset == b.offset) == step.is(Op::OpPtrEqual) ? 1 : 0);
    const int64_t stride =
        machine.program.objects[a.object].has_layout ? step[0].type->stride : step[0].type->element->size;
    const int64_t distance = int64_t{a.offset} - b.offset;
    if (!is_one_memory || stride == 0 || distance % stride != 0 || !may_be_subtracted(machine, *step[0].type, a, b))
      return undefined_value(Cause::OutOfBounds, step.source);
    return from.result(spirv::low_bits(static_cast<uint64_t>(distance / stride), step.result.width()));
  });
}

// OpRawAccessChainNV: a base, a stride, an index, an offset, and perhaps a kind of robustness.
void raw_access_chain(Machine& machine, const Step& step) {
  constexpr uint32_t kPerElement = 2;
  const uint32_t checks = step.operands.size() > 4 ? step[4].literal() : 0;
  const auto extent = static_cast<int64_t>(machine.program.shader.layout.size_of(step.result.type->element->id));
  for_each_component(machine, step, [&](Lane lane, uint32_t) {
    Inheritance from;
    const Value& base = from(machine.value(step[0], lane));
    const auto number = [&](size_t at) {
      return static_cast<int64_t>(std::min<uint64_t>(from(machine.value(step[at], lane)).bits, kFarOffset));
    };
    const int64_t stride = number(1);
    const int64_t element = Pointer::of(base).offset + stride * number(2);
    const int64_t start = element + number(3);
    if (from.undefined()) return from.result(0);
    const uint32_t object = Pointer::of(base).object;
    const int64_t end = std::max(start + extent, checks == kPerElement ? element + stride : 0);
    if (end <= machine.size_of(object)) {
      const uint64_t bits = Pointer{object, static_cast<uint32_t>(start)}.bits();
      if (from.exact() || !base.exact()) return from.result(bits);
      return Value{.bits = bits, .high = UINT32_MAX, .state = State::Undecided};
    }
    Overrun overrun;
    if (checks != 0 && machine.program.objects[object].kind == Object::Kind::Descriptor)
      overrun =
          buffer_overrun(machine, object, checks == kPerElement ? element : start, Robustness::Zeros, from.exact());
    if (start < kFarOffset) overrun.shortage = shortage_of(machine, object, static_cast<uint64_t>(end));
    return machine.resources.overruns.pointer_for(overrun, step.source);
  });
}

// OpConvertUToPtr, OpConvertPtrToU, and an OpBitcast from or to a device address.
void convert_address(Machine& machine, const Step& step) {
  const Register& operand = step[0];
  for_each_component(machine, step, [&](Lane lane, uint32_t component) {
    if (operand.type->is_address && step.result.type->is_address) return machine.value(operand, lane);
    Inheritance from;
    if (operand.type->is_address) {
      const Value address = address_from(machine, machine.value(operand, lane));
      return from.result(spirv::low_bits(from(address).bits >> component * step.result.width(), step.result.width()));
    }
    uint64_t bits = 0;
    for (uint32_t part = 0; part < operand.size; ++part)
      bits |= from(machine.value(operand, lane, part)).bits << part * operand.width();
    return pointer_from(machine, from.result(bits));
  });
}

}  // namespace

Value pointer_from(const Machine& machine, const Value& address) {
  if (address.undefined() || (address.exact() && address.bits == 0)) return address;
  const std::span<BoundMemory* const> memories = machine.resources.addressed();
  const uint32_t number = addressed_by(address.bits);
  const auto found = std::ranges::lower_bound(memories, number, {},
                                              [](const BoundMemory* each) { return each->described.slot.binding; });
  if (found == memories.end() || (*found)->described.slot.binding != number || address.bits < address_of(number))
    return undecided_value(0);
  const Pointer target{machine.program.first_addressed + static_cast<uint32_t>(found - memories.begin()),
                       static_cast<uint32_t>(address.bits - address_of(number))};
  return integer_value(target.bits(), address.exact());
}

Value address_from(const Machine& machine, const Value& pointer) {
  const Pointer target = Pointer::of(pointer);
  if (pointer.undefined() || target.object == 0) return pointer;
  const Slot slot = machine.resources.addressed()[target.object - machine.program.first_addressed]->described.slot;
  return integer_value(address_of(slot.binding) + target.offset, pointer.exact());
}

std::optional<Shortage> shortage_of(const Machine& machine, uint32_t object, uint64_t bytes) {
  const Object& memory = machine.program.objects[object];
  if (memory.kind == Object::Kind::Descriptor) return Shortage{Shortage::Of::Size, memory.slot, bytes};
  if (memory.kind != Object::Kind::Addressed) return std::nullopt;
  return Shortage{Shortage::Of::Size,
                  machine.resources.addressed()[object - machine.program.first_addressed]->described.slot, bytes};
}

Pointer target_of(Machine& machine, const Step& step, Lane lane, const Value& pointer) {
  if (const Overrun* overrun = machine.resources.overruns.of(pointer)) {
    const std::string where =
        overrun->count > 0 ? fmt::format(", to index {} of {}", overrun->index, overrun->count) : "";
    throw Fault{"an access out of bounds" + where, machine.access(step, lane), {}, overrun->shortage};
  }
  const Pointer target = Pointer::of(machine.defined(pointer, step, lane, "an address"));
  if (target.object == 0)
    machine.fail(step, lane,
                 pointer.exact() ? "an access through a null pointer" : "an access through a pointer to no buffer");
  return target;
}

std::optional<Value> robust_access(Machine& machine, const Step& step, const Overrun* overrun, bool writes) {
  if (overrun == nullptr || overrun->robustness == Robustness::None) return std::nullopt;
  if (overrun->robustness == Robustness::Zeros) return Value{};
  if (writes || overrun->is_near)
    machine.resources.give_up("robust access leaves open what an access out of bounds does to the buffer, at " +
                              reflect::describe_instruction(machine.program.module, step.source));
  return undecided_value(0);
}

// clang-format off
Handler pointer_handler(const Step& step) {
  using enum spv::Op;
  switch (step.opcode) {
    case OpAccessChain: case OpInBoundsAccessChain: case OpPtrAccessChain: case OpInBoundsPtrAccessChain: return access_chain;
    case OpArrayLength: return array_length;
    case OpPtrEqual: case OpPtrNotEqual: case OpPtrDiff: return relate_pointers;
    case OpConvertUToPtr: case OpConvertPtrToU: case OpBitcast:
      return step.result.type->is_address || step[0].type->is_address ? convert_address : nullptr;
    default: return ir::derives_pointer(step.opcode) && ir::opcode_name(step.opcode) == "OpRawAccessChainNV" ? raw_access_chain : nullptr;
  }
}
// clang-format on

}  // namespace spvshrink::exec::reference
