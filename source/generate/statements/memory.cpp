// Variables, buffers and pointers. An invocation writes only memory that is its own, and nothing is read unwritten.
#include <utility>

#include "generate/core/interface.h"
#include "generate/core/operands.h"
#include "generate/statements/statements.h"

namespace spvshrink::generate {
namespace {

constexpr uint32_t kMostBuffers = 3;
constexpr uint32_t kMostPrivates = 3;
constexpr uint32_t kLeastPushBytes = 128;  // That every device has.
constexpr uint32_t kRowLength = 4;
constexpr uint32_t kTables = 3;
constexpr uint32_t kMostSubscriptOffset = 3;

// The capability that memory of this class needs for numbers of this width.
spv::Capability storage_capability(Storage storage, uint32_t width) {
  using enum spv::Capability;
  if (width >= 32) return Shader;
  if (storage == Storage::Uniform)
    return width == 8 ? UniformAndStorageBuffer8BitAccess : UniformAndStorageBuffer16BitAccess;
  if (storage == Storage::PushConstant) return width == 8 ? StoragePushConstant8 : StoragePushConstant16;
  return width == 8 ? StorageBuffer8BitAccess : StorageBuffer16BitAccess;
}

// It declares what the type needs there.
const Type* any_storable_type(Writer& w, Storage storage, bool is_flat) {
  const auto is_unfit = [&](const Type& each) {
    return each.is_scalar() && (each.is(Kind::Bool) || !w.features.allows(storage_capability(storage, each.width)));
  };
  const auto is_number = [](const Type& each) { return each.is_scalar(); };
  for (;;) {
    const Type* type = is_flat ? w.types.any_scalar_or_vector() : w.types.any_type();
    if (!is_flat && w.has(Feature::Structs) && w.random.chance(0.4))
      type = w.types.structure({w.types.any_type(), type});
    if (type->holds(is_unfit) || !type->holds(is_number)) continue;
    for (const uint32_t width : {8U, 16U})
      if (type->holds([&](const Type& each) { return each.is_scalar() && each.width == width; }))
        w.require(storage_capability(storage, width));
    return type;
  }
}

// A block with an element for each invocation.
const Type* block_of_elements(Writer& w, const Type* element) {
  return w.types.laid_out(w.types.structure({w.types.array(element, w.invocations)}), false).type;
}

// An access behind an address must state its alignment.
void add_memory_operands(Writer& w, const Value& pointer, Arguments& arguments) {
  using enum spv::MemoryAccessMask;
  const bool is_behind_address = pointer.type->storage == Storage::PhysicalStorageBuffer;
  if (!is_behind_address) {
    if (w.random.chance(0.03)) arguments.emplace_back(ir::literal(Volatile));
    return;
  }
  uint32_t alignment = 1;
  for (const uint32_t width : {16U, 32U, 64U})
    if (pointer.type->element->holds([&](const Type& each) { return each.is_scalar() && each.width == width; }))
      alignment = width / 8;
  arguments.insert(arguments.end(), {ir::literal(Aligned), ir::literal(alignment)});
}

Value load(Writer& w, const Value& pointer) {
  Arguments arguments = {pointer};
  add_memory_operands(w, pointer, arguments);
  Value value = w.emit(Op::OpLoad, pointer.type->element, arguments);
  if (value.type->has_floats()) value.spread = pointer.is_writable ? kPlain : kSeeded;
  return recast(w, value, value.type->plain());
}

void store(Writer& w, const Value& pointer) {
  const Type* type = pointer.type->element;
  Arguments arguments = {pointer, recast(w, any_value(w, type->plain(), kPlain), type)};
  add_memory_operands(w, pointer, arguments);
  w.statement(Op::OpStore, arguments);
}

Value through_integer(Writer& w, const Value& address) {
  if (w.has(Feature::Int64) && w.random.chance(0.7))
    return w.emit(Op::OpConvertUToPtr, address.type,
                  {w.emit(Op::OpConvertPtrToU, w.types.integer(64, false), {address})});
  if (!w.has_version(5)) return address;
  return w.emit(Op::OpBitcast, address.type, {w.emit(Op::OpBitcast, w.types.vector(w.types.word(), 2), {address})});
}

Value reach(Writer& w, const Root& root) {
  if (root.reach == Root::Reach::Whole) return root.variable;
  if (root.reach == Root::Reach::FirstMember) return chain(w, root.variable, {word(w, 0)});
  Value block = root.variable;
  if (root.reach == Root::Reach::OwnElementBehindAddress) {
    const Value holder = chain(w, block, {word(w, 0)});
    block = w.emit(Op::OpLoad, holder.type->element, {holder});
    if (w.random.chance(0.3)) block = through_integer(w, block);
    block.is_writable = true;
  }
  return chain(w, block, {word(w, 0), w.frame.invocation});
}

// The pointer, or one to a part of what it points to.
Value any_part_of(Writer& w, Value pointer) {
  // An index into push constants must be the same for all.
  const bool is_fixed = pointer.type->storage == Storage::PushConstant;
  std::vector<Value> indices;
  for (const Type* type = pointer.type->element;
       type->count > 0 && w.random.chance(type->is(Kind::Vector) ? 0.3 : 0.65);) {
    const uint32_t index = w.random.below(type->count);
    const bool is_constant = is_fixed || type->is(Kind::Struct);
    indices.push_back(is_constant ? fixed(w, w.types.integer(32, w.random.chance(0.5)), index)
                                  : any_index(w, type->count));
    type = type->part(index);
    if (w.random.chance(0.25)) pointer = chain(w, pointer, std::exchange(indices, {}));
  }
  return indices.empty() && !w.random.chance(0.03) ? pointer : chain(w, pointer, indices);
}

std::optional<Value> any_pointer(Writer& w) {
  const std::optional<Value> near = recent(w, [](const Value& value) { return value.type->is(Kind::Pointer); });
  if (w.roots.empty() || (near && w.random.chance(0.6))) return near;
  return reach(w, w.random.among(w.roots));
}

void copy_memory(Writer& w, const Value& source) {
  const Type* type = source.type->element;
  if (type != type->plain() || source.type->storage == Storage::PhysicalStorageBuffer) return;
  // It is whole, so it is the same place as the source or apart from it.
  const auto is_target = [&](const Value& value) {
    return value.is_whole && value.type->element == type && value.type->storage != source.type->storage;
  };
  const std::optional<Value> known = recent(w, is_target);
  w.statement(Op::OpCopyMemory, {known ? *known : w.keep(w.variable(Storage::Function, type)), source});
}

void access(Writer& w, const Value& whole) {
  const Value pointer = any_part_of(w, whole);
  if (pointer.id != whole.id && w.random.chance(0.3)) w.keep(pointer);
  if (w.has(Feature::MemoryCopies) && w.random.chance(0.2)) return copy_memory(w, pointer);
  if (pointer.is_writable && w.random.chance(0.55)) return store(w, pointer);
  w.keep(load(w, pointer));
}

void add_root(Writer& w, const Root& root) {
  w.roots.push_back(root);
  access(w, reach(w, root));
}

// It has at least one element.
void read_runtime_array(Writer& w) {
  const Type* array = w.types.array(any_storable_type(w, Storage::StorageBuffer, false), 0);
  const Type* block = w.types.laid_out(w.types.structure({array}), false).type;
  const Value buffer = declare_block(w, Storage::StorageBuffer, block, false);
  const Type* type = w.types.word();
  const Value length = w.keep(w.emit(Op::OpArrayLength, type, {buffer, ir::literal(0)}));
  const Value index =
      w.emit(GLSLstd450UMin, type, {any_value(w, type), w.emit(Op::OpISub, type, {length, word(w, 1)})});
  access(w, w.keep(chain(w, buffer, {word(w, 0), index})));
}

// A row of numbers that pointers move in: in shared memory, or in a buffer, where they also have a stride.
struct PointerRow {
  Value row;
  const Type* pointer;
};

PointerRow new_pointer_row(Writer& w) {
  const Type* row = w.types.array(any_storable_type(w, Storage::StorageBuffer, true), kRowLength);
  if (w.features.allows(spv::Capability::VariablePointers) && w.random.chance(0.3)) {
    w.require(spv::Capability::VariablePointers);
    Value own = chain(w, w.variable(Storage::Workgroup, w.types.array(row, w.invocations)), {w.frame.invocation});
    own.is_whole = true;
    store(w, w.keep(own));
    return {own, w.types.variable_pointer(Storage::Workgroup, row->element, 0)};
  }
  w.require(spv::Capability::VariablePointersStorageBuffer);
  const Value buffer = declare_block(w, Storage::StorageBuffer, block_of_elements(w, row), true);
  const Value own = reach(w, {buffer, Root::Reach::OwnElement});
  return {own, w.types.variable_pointer(Storage::StorageBuffer, row->element, own.type->element->stride)};
}

void relate_pointers(Writer& w, const Value& a, const Value& b) {
  if (!w.has_version(4)) return;
  const Op opcode = w.random.one_of({Op::OpPtrEqual, Op::OpPtrNotEqual, Op::OpPtrDiff});
  if (opcode != Op::OpPtrDiff) {
    w.keep(w.emit(opcode, w.types.boolean(), {a, b}));
  } else if (a.type->stride != 0) {
    w.keep(w.emit(opcode, w.types.integer(32, true), {a, b}));
  }
}

// A constant, plus or minus up to two counts.
Value any_subscript(Writer& w) {
  const Value count = w.random.among(w.frame.small_counts);
  const uint32_t offset = w.random.between(0, kMostSubscriptOffset);
  const auto combined = [&](Op opcode, const Value& x, const Value& y) { return w.emit(opcode, count.type, {x, y}); };
  const auto number = [&](uint32_t bits) { return fixed(w, count.type, bits); };
  const uint32_t form = w.random.below(10);
  if (form == 0) return number(offset);
  if (form == 1) return combined(Op::OpISub, number(kMostSmallCount + offset), count);
  Value sum = count;
  if (form == 2) sum = combined(Op::OpIMul, count, number(2));
  if (form == 3) sum = combined(Op::OpIAdd, count, resized(w, w.random.among(w.frame.small_counts), count.type));
  return offset == 0 ? sum : combined(Op::OpIAdd, sum, number(offset));
}

Value any_table_element(Writer& w) {
  if (w.tables.id == Id::None) {
    const Type* table = w.types.array(w.types.word(), 2 * kMostSmallCount + kMostSubscriptOffset + 1);
    const Type* block = block_of_elements(w, w.types.structure(std::vector(kTables, table)));
    w.tables = declare_block(w, Storage::StorageBuffer, block, true);
  }
  return chain(w, w.tables, {word(w, 0), w.frame.invocation, word(w, w.random.below(kTables)), any_subscript(w)});
}

}  // namespace

Value new_local_variable(Writer& w, const Type* type) {
  const bool has_initializer = w.random.chance(0.35);
  const Value variable =
      w.variable(Storage::Function, type, has_initializer ? any_constant(w, type, kPlain).id : Id::None);
  if (!has_initializer) store(w, variable);
  return w.keep(variable);
}

void write_variable(Writer& w) {
  const Type* type = w.types.any_type();
  const auto is_private = [](const Root& root) { return root.reach == Root::Reach::Whole; };
  if (w.random.chance(0.75) || std::ranges::count_if(w.roots, is_private) == kMostPrivates)
    return access(w, new_local_variable(w, type));
  add_root(w, {w.variable(Storage::Private, type, any_constant(w, type, kPlain).id), Root::Reach::Whole});
}

void write_buffer(Writer& w) {
  if (w.buffers == kMostBuffers) return;
  ++w.buffers;
  if (w.is_compute() && w.random.chance(0.5)) {
    const Type* block = block_of_elements(w, any_storable_type(w, Storage::StorageBuffer, false));
    return add_root(w, {declare_block(w, Storage::StorageBuffer, block, true), Root::Reach::OwnElement});
  }
  if (w.random.chance(0.2)) return read_runtime_array(w);
  Storage storage = w.random.one_of({Storage::Uniform, Storage::StorageBuffer, Storage::PushConstant});
  const Type* content = any_storable_type(w, storage, false);
  const Types::Laid block = w.types.laid_out(w.types.structure({content}), storage == Storage::Uniform);
  // An address may need the push constants.
  const bool may_push = block.size <= kLeastPushBytes && !w.has(Feature::Addresses) && !w.has_push_constants;
  if (storage == Storage::PushConstant && !may_push) storage = Storage::StorageBuffer;
  if (storage == Storage::PushConstant) w.has_push_constants = true;
  add_root(w, {declare_block(w, storage, block.type, false), Root::Reach::FirstMember});
}

void write_access(Writer& w) {
  if (const std::optional<Value> pointer = any_pointer(w)) access(w, *pointer);
}

void write_subscripted(Writer& w) {
  if (w.frame.small_counts.empty()) return;
  const Type* type = w.types.word();
  const Value loaded = w.emit(Op::OpLoad, type, {any_table_element(w)});
  if (w.random.chance(0.2)) w.keep(loaded);
  const Value sum = w.emit(Op::OpIAdd, type, {w.emit(Op::OpIMul, type, {loaded, word(w, 3)}), any_value(w, type)});
  w.statement(Op::OpStore, {any_table_element(w), sum});
}

void write_address(Writer& w) {
  if (w.has_push_constants) return write_access(w);
  w.has_push_constants = true;
  w.require(spv::Capability::PhysicalStorageBufferAddresses);
  const Type* target = block_of_elements(w, any_storable_type(w, Storage::PhysicalStorageBuffer, false));
  w.out.decorate(w.types.id(target), spv::Decoration::Block);
  const Type* holder = w.types.structure({w.types.pointer(Storage::PhysicalStorageBuffer, target)});
  const Value push = declare_block(w, Storage::PushConstant, w.types.laid_out(holder, false).type, false);
  add_root(w, {push, Root::Reach::OwnElementBehindAddress});
}

void write_variable_pointers(Writer& w) {
  if (w.buffers > kMostBuffers) return;
  ++w.buffers;
  const PointerRow row = new_pointer_row(w);
  const auto pointer_from = [&](Op opcode, const Arguments& arguments) {
    Value pointer = w.emit(opcode, row.pointer, arguments);
    pointer.is_writable = true;
    return w.keep(pointer);
  };
  const Value low = pointer_from(Op::OpAccessChain, {row.row, any_index(w, kRowLength / 2)});
  Value other = pointer_from(Op::OpAccessChain, {row.row, any_index(w, kRowLength)});
  if (row.pointer->stride != 0 && w.random.chance(0.5))
    other = pointer_from(Op::OpPtrAccessChain, {low, any_index(w, kRowLength / 2 + 1)});
  const Value chosen = pointer_from(Op::OpSelect, {any_condition(w, false), low, other});
  access(w, chosen);
  relate_pointers(w, chosen, other);
}

}  // namespace spvshrink::generate
