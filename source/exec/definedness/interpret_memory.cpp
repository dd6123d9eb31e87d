#include <algorithm>
#include <cassert>
#include <numeric>

#include "exec/definedness/interpreter.h"
#include "exec/definedness/memory_model.h"
#include "ir/queries.h"

namespace spvshrink::definedness {
namespace {

using ir::Op;

constexpr uint64_t kEverything = uint64_t{1} << 62;

}  // namespace

bool Interpreter::run_memory(ir::Index index, Flow& flow) {
  const ir::Instruction& instruction = context_[index];
  if (instruction.is(Op::OpLoad)) {
    const Value& from = pointer(index, ir::Load(instruction).pointer(), flow);
    if (ir::is_handle_type(context_.definition(instruction.type)) && from.place.global != nullptr) {
      values_[index] = from;
    } else {
      values_[index] = {load(index, from, program_.cell_count(instruction.type), flow)};
    }
  } else if (instruction.is(Op::OpStore)) {
    store(index, pointer(index, ir::Store(instruction).pointer(), flow), value(ir::Store(instruction).value()).cells,
          flow);
  } else if (ir::is_access_chain(instruction.opcode)) {
    run_access_chain(index, flow);
  } else if (instruction.is(Op::OpVariable)) {
    values_[index] = {{tagged(ir::raw(instruction.result))}, {static_cast<uint32_t>(flow.variables.size())}};
    flow.variables.push_back(new_variable(instruction));
  } else if (instruction.is(Op::OpCopyMemory)) {
    const ir::CopyMemory copy(instruction);
    const uint64_t count = program_.cell_count(ir::pointee_type(context_, context_.type_of(copy.source())));
    if (count > kMostCells) throw GiveUp();
    const std::vector<Cell> cells = load(index, pointer(index, copy.source(), flow), count, flow);
    store(index, pointer(index, copy.target(), flow), cells, flow);
  } else if (instruction.is(Op::OpArrayLength)) {
    run_array_length(index);
  } else if (ir::is_atomic(instruction.opcode)) {
    run_atomic(index, flow);
  } else if (instruction.is(Op::OpControlBarrier) || instruction.is(Op::OpMemoryBarrier)) {
    run_barrier(index, flow);
  } else {
    return false;
  }
  return true;
}

// The value of a pointer that is about to be used.
const Value& Interpreter::pointer(ir::Index at, ir::Id id, const Flow& flow) {
  const Value& known = value(id);
  if (known.cells.size() != 1) throw GiveUp();
  if (known.place.slot < flow.variables.size() && known.place.global != &device_memory_) return known;
  const spv::StorageClass storage = ir::storage_class_of(context_, id);
  if (storage != spv::StorageClass::PhysicalStorageBuffer && storage != spv::StorageClass::CrossWorkgroup)
    throw GiveUp();
  suspect(Hazard::OutOfBounds, at, known.cells.front(), flow);
  values_[context_.index_of(id)].place = {kDeviceMemorySlot, &device_memory_};
  return known;
}

void Interpreter::run_access_chain(ir::Index index, const Flow& flow) {
  const ir::Instruction& chain = context_[index];
  Value& result = values_[index] = value(ir::AccessChain(chain).base());
  if (result.cells.size() != 1) throw GiveUp();
  Place& place = result.place;
  ir::Id type = ir::pointee_type(context_, context_.type_of(ir::AccessChain(chain).base()));
  for (size_t operand = 1; operand < chain.size(); ++operand) {
    const Cell position = cell(chain.id(operand), 0, flow);
    // Not for a runtime array of descriptors, whose length is unknown.
    const bool is_tail =
        place.global != nullptr && type != ir::pointee_type(context_, context_.type_of(place.global->id));
    const uint64_t count = program_.constants.element_count(type).value_or(is_tail ? place.global->tail_length : 0);
    const Bounds reach = checked_index(index, position, count, flow);
    const auto first = static_cast<uint64_t>(reach.low);
    if (is_tail && place.global->binding && position.range.bounds(false).high < count &&
        context_.definition(type).is(Op::OpTypeRuntimeArray)) {
      uint64_t& reached = trace_.bytes_reached[*place.global->binding];
      reached = std::max(reached,
                         place.global->tail_offset + static_cast<uint64_t>(reach.high + 1) * place.global->tail_stride);
    }
    place.low += program_.cell_offset(type, first);
    place.high += program_.cell_offset(type, static_cast<uint64_t>(reach.high));
    if (reach.low != reach.high) place.stride = std::gcd(place.stride, program_.cell_offset(type, 1));
    result.cells.front().absorb(position);
    type = ir::element_type(context_, type, first);
  }
}

void Interpreter::run_array_length(ir::Index index) {
  const Global* buffer = value(ir::MemoryAccess(context_[index]).pointer()).place.global;
  set_unknown(index, summary(context_[index]));
  if (buffer == nullptr || !buffer->binding || values_[index].cells.empty()) return;
  Cell& length = values_[index].cells.front();
  length.range = Interval::of({buffer->tail_length, std::max<Wide>(buffer->tail_length, INT32_MAX)}, 32);
  if (program_.launch.exact_sizes) length = Cell::constant(buffer->tail_length, 32);
}

Variable& Interpreter::writable(Flow& flow, uint32_t slot) {
  std::shared_ptr<Variable>& variable = flow.variables[slot];
  if (variable.use_count() > 1) {
    spend(variable->cells.size() / 8);
    variable = std::make_shared<Variable>(*variable);
  }
  return *variable;
}

// Null for memory that is the invocation's own.
Access* Interpreter::record(ir::Index at, const Value& target, uint64_t count, Access::Kind kind, Cell cause,
                            const Flow& flow) {
  const Place& place = target.place;
  if (place.global == nullptr || place.global->kind == Global::Kind::Own) return nullptr;
  const Global& global = *place.global;
  cause.absorb(target.cells.front());
  cause.absorb(flow.variables[kBarrierSlot]->cells.front());
  cause.absorb(tagged(mix(count, kind, global.coherent, access_form(context_, context_[at]))));
  if (kind != Access::Kind::Read) epochs_.fenced = 0;
  if (kind == Access::Kind::Read ? !global.readable : !global.writable) suspect(Hazard::Forbidden, at, cause, flow);
  const bool is_coherent = program_.orders_by_operands ? reaches_workgroup(context_, context_[at])
                                                       : global.coherent || global.kind == Global::Kind::Workgroup;
  const bool is_fenced = is_coherent && !global.overlaid;
  const uint32_t epoch = is_fenced ? epochs_.passed[static_cast<size_t>(global.memory)] : 0;
  return &trace_.accesses.emplace_back(Access{suspicion(Hazard::Race, at, cause, flow), &global, kind,
                                              context_[at].opcode, global.overlaid ? 0 : place.low,
                                              global.overlaid ? kEverything : place.high + count - 1, epoch,
                                              flow.path == kAlways && place.low == place.high, is_fenced});
}

std::vector<Cell> Interpreter::load(ir::Index at, const Value& from, uint64_t count, const Flow& flow,
                                    Access::Kind kind) {
  if (count == 0) return {};
  const Place& place = from.place;
  const Cell& address = from.cells.front();
  const Variable& variable = *flow.variables[place.slot];
  assert(variable.by_scalar || variable.cells.size() == 1);
  std::vector<Cell> cells(count);
  if (variable.by_scalar && place.high + count > variable.cells.size()) throw GiveUp();
  Cell undefined = address;
  undefined.undefined = false;
  for (size_t scalar = 0; scalar < count; ++scalar) {
    Cell& result = cells[scalar];
    if (variable.by_scalar) {
      result = variable.cells[place.low + scalar];
      for (uint64_t start = place.low; start < place.high;)
        result =
            joiner_.either(result, variable.cells[(start += std::max<uint64_t>(place.stride, 1)) + scalar], address);
    } else {
      result = tagged(scalar);
      result.absorb(variable.cells.front());
      result.absorb(address);
    }
    if (const Cell* when = place.global != nullptr && place.global->tells_helpers ? demotion(flow) : nullptr) {
      result.absorb(*when);
      // Unless it is Volatile, each load may give the old value or the new.
      result.identity = joiner_.fresh_identity();
    }
    if (result.undefined) undefined.absorb(result);
  }
  if (variable.by_scalar) spend((place.high - place.low) / 4);

  Access* access = record(at, from, count, kind, Cell(), flow);
  const Cell& barriers = flow.variables[kBarrierSlot]->cells.front();
  // Before any barrier, whatever else wrote here would be a race.
  const bool others_wrote = access != nullptr && barriers.history != 0 && program_.local_invocations() > 1;
  if (others_wrote && place.global->kind == Global::Kind::Workgroup) {
    access->needs_writer = undefined.undefined;
  } else if (undefined.undefined) {
    suspect(Hazard::Uninitialized, at, undefined, flow);
  }
  for (size_t scalar = 0; others_wrote && scalar < count; ++scalar) {
    cells[scalar] = {.identity = joiner_.fresh_identity(),
                     .history = mix(address.history, scalar, barriers.history),
                     .foreign = address.foreign | foreign_bit(place.slot)};
  }
  return cells;
}

void Interpreter::store(ir::Index at, const Value& to, std::span<const Cell> cells, Flow& flow, Access::Kind kind) {
  if (cells.empty()) throw GiveUp();
  const Place& place = to.place;
  const Cell& address = to.cells.front();
  Cell all;
  for (const Cell& scalar : cells) all.absorb(scalar);
  if (record(at, to, cells.size(), kind, all, flow) != nullptr) require_defined(at, all, flow);

  Variable& variable = writable(flow, place.slot);
  if (!variable.by_scalar) {
    all.undefined = all.undefined && (place.global == nullptr || place.global->kind == Global::Kind::Own);
    variable.cells.front().absorb(address);
    variable.cells.front().absorb(all);
    return;
  }
  if (place.high + cells.size() > variable.cells.size()) throw GiveUp();
  spend((place.high - place.low + cells.size()) / 4);
  for (uint64_t start = place.low; start <= place.high; start += std::max<uint64_t>(place.stride, 1)) {
    for (size_t scalar = 0; scalar < cells.size(); ++scalar) {
      Cell& old = variable.cells[start + scalar];
      const Cell fresh = flow.refined(cells[scalar]);
      old = place.low == place.high ? fresh : joiner_.either(fresh, old, address);
    }
  }
}

}  // namespace spvshrink::definedness
