#include "analysis/memory/memory.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/control/call_graph.h"
#include "ir/queries.h"

namespace spvshrink::analysis {
namespace {

using ir::Op;
using ir::Trait;

bool orders_memory(const ir::Context& context, const ir::Instruction& atomic) {
  using enum spv::MemorySemanticsMask;
  const auto orders = static_cast<uint64_t>(Acquire | Release | AcquireRelease | SequentiallyConsistent);
  return (ir::constant_value(context, ir::Atomic(atomic).semantics()).value_or(orders) & orders) != 0;
}

// A pointer as an object and the indices into it.
struct ConstantPath {
  static constexpr uint64_t kVaries = ~uint64_t{0};

  ir::Id object = ir::Id::None;  // None if the pointer is anything but short access chains into one.
  std::array<uint64_t, 8> reversed = {};
  size_t depth = 0;

  uint64_t index(size_t level) const { return reversed[depth - 1 - level]; }
};

ConstantPath constant_path(const ir::Context& context, ir::Id pointer) {
  ConstantPath path;
  for (size_t step = 0; step <= path.reversed.size(); ++step) {
    const ir::Instruction& link = context.definition(pointer);
    if (is_memory_object(link)) {
      path.object = pointer;
      break;
    }
    if (!ir::is_access_chain(link.opcode) && !link.is(Op::OpCopyObject)) break;
    if (path.depth + link.size() > path.reversed.size() + 1) break;
    for (size_t operand = link.size(); operand-- > 1;)
      path.reversed[path.depth++] = ir::constant_value(context, link.id(operand)).value_or(ConstantPath::kVaries);
    pointer = ir::AccessChain(link).base();
  }
  return path;
}

// The dependency graph may join each of a summary's entries to each other at every call.
size_t summary_capacity(const ir::Context& context) {
  size_t calls = 1;
  for (const ir::FunctionId function : context.functions()) calls += context.get<CallGraph>().calls_in(function).size();
  return std::clamp<size_t>(static_cast<size_t>(std::sqrt(2e6 / static_cast<double>(calls))), 8, 128);
}

}  // namespace

Effects& Effects::operator|=(const Effects& other) {
  is_volatile = is_volatile || other.is_volatile;
  atomic = atomic || other.atomic;
  barrier = barrier || other.barrier;
  convergent = convergent || other.convergent;
  return *this;
}

Memory::Memory(const ir::Context& context)
    : context_(context),
      aliases_(context),
      effects_(context.size()),
      summaries_(context.functions().size()),
      summarized_(context.functions().size()),
      written_(aliases_.limit()),
      volatile_(aliases_.limit()) {
  find_volatile_objects();
  find_written_globals();
  const size_t capacity = summary_capacity(context);
  std::vector<Effects> function_effects(context.functions().size());
  for (const ir::FunctionId function : context.get<CallGraph>().callees_first())
    summarize(function, capacity, function_effects);
  for (Accesses& summary : summaries_) combine_by_location(summary);
  record_accesses();
}

bool Memory::writes(ir::Index index) const {
  const std::span<const Access> list = accesses(index);
  return std::any_of(list.begin(), list.end(), [](const Access& access) { return access.writes; });
}

void Memory::find_direct_accesses(ir::Index index, Accesses& found) const {
  const ir::Instruction& instruction = context_[index];
  const auto add = [&](ir::Id pointer, bool reads, bool writes) {
    const Location place = location(pointer);
    if (!place.valid()) return;
    const ir::Instruction& target = context_.definition(pointer);
    const bool by_type = instruction.is(Op::OpStore) || instruction.is(Op::OpLoad) || instruction.is(Op::OpCopyMemory);
    const bool typed = context_.definition(target.type).is(Op::OpTypePointer);
    found.push_back(
        {place, pointer, reads, writes, is_memory_object(target) && by_type && typed && is_single_object(place)});
  };
  const spirv::Traits traits = ir::traits_of(context_, instruction);
  const ir::Id first = ir::MemoryAccess(instruction).pointer();
  if (!traits.has(Trait::Known) || traits.has_any({Trait::WritesPointers, Trait::Barrier})) {
    for (const ir::Operand& operand : instruction.operands) add(operand.id(), !traits.has(Trait::WritesPointers), true);
  } else if (traits.has_any({Trait::Reads, Trait::Writes})) {
    if (instruction.is(Op::OpLoad) && ir::storage_class_of(context_, first) == spv::StorageClass::UniformConstant)
      return;
    if (traits.has(Trait::ReadsSecond)) add(ir::CopyMemory(instruction).source(), true, false);
    add(first, traits.has(Trait::Reads), traits.has(Trait::Writes));
  }
}

void Memory::find_call_accesses(const ir::Instruction& call, Accesses& found) const {
  const ir::FunctionId callee = ir::callee_of(context_, call);
  if (!summarized(callee)) {
    // Its pointer arguments are part of this location.
    found.push_back({aliases_.unknown(), ir::Id::None, true, true});
    return;
  }
  const Accesses& summary = summaries_[callee];
  for (const Access& entry : summary) {
    const Location place = aliases_.find(entry.location);
    if (is_global(place)) found.push_back({place, ir::Id::None, entry.reads, entry.writes, true, place});
  }
  const std::vector<ir::Index>& parameters = context_.function(callee).parameters;
  for (size_t number = 0; number < parameters.size() && number + 1 < call.size(); ++number) {
    const ir::Id argument = call.id(number + 1);
    const Location outer = location(argument);
    const Location inner = location(context_[parameters[number]].result);
    if (!outer.valid() || !inner.valid() || outer == inner) continue;
    const bool whole = is_memory_object(context_.definition(argument)) && is_single_object(outer);
    for (const Access& entry : summary)
      if (aliases_.find(entry.location) == inner)
        found.push_back({outer, argument, entry.reads, entry.writes, whole, inner});
  }
}

Effects Memory::direct_effects(ir::Index index, std::span<const Access> found) const {
  const ir::Instruction& instruction = context_[index];
  Effects effects;
  const spirv::Traits traits = ir::traits_of(context_, instruction);
  effects.atomic = ir::is_atomic(instruction.opcode);
  effects.barrier = !traits.has(Trait::Known) || traits.has(Trait::Barrier) ||
                    (effects.atomic && orders_memory(context_, instruction));
  effects.convergent = traits.has_any({Trait::Subgroup, Trait::Derivative});
  for (const Access& access : found)
    effects.is_volatile = effects.is_volatile || volatile_[access.location] || ir::has_volatile_operand(instruction);
  return effects;
}

// One volatile member makes all of its object volatile. So does a decoration that is not understood.
void Memory::find_volatile_objects() {
  std::vector<bool> marked(context_.size());
  const auto is_marked = [&](ir::Id id) { return context_.index_of(id).valid() && marked[context_.index_of(id)]; };
  const auto mark = [&](ir::Id id) {
    if (context_.index_of(id).valid()) marked[context_.index_of(id)] = true;
    if (location(id).valid()) volatile_[location(id)] = true;
  };
  for (const ir::Index index : context_.section(ir::Section::Annotations)) {
    const ir::Instruction& note = context_[index];
    const ir::Decoration decoration(note);
    if (ir::is_decoration(note.opcode)) {
      if (decoration.kind() == spv::Decoration::Volatile || !has(decoration.kind(), Trait::Known))
        mark(decoration.target());
    } else if (ir::is_group_decoration(note.opcode) && is_marked(decoration.target())) {
      note.for_each_id(mark);
    }
  }
  for (const ir::Index index : context_.section(ir::Section::Declarations))
    context_[index].for_each_id([&](ir::Id part) {
      if (is_marked(part)) mark(context_[index].result);
    });
  // A physical pointer has no variable, so its type stands in for one.
  for (const ir::Index index : context_.section(ir::Section::Declarations))
    if (marked[index] && context_[index].is(Op::OpTypePointer) &&
        ir::PointerType(context_[index]).storage() == spv::StorageClass::PhysicalStorageBuffer)
      volatile_[aliases_.unknown()] = true;
  const CallGraph& calls = context_.get<CallGraph>();
  for (auto callee = calls.callees_first().rbegin(); callee != calls.callees_first().rend(); ++callee) {
    const std::vector<ir::Index>& parameters = context_.function(*callee).parameters;
    for (const ir::Index call : calls.calls_to(*callee))
      for (size_t number = 0; number < parameters.size() && number + 1 < context_[call].size(); ++number)
        if (const Location given = location(context_[call].id(number + 1)); given.valid() && volatile_[given])
          mark(context_[parameters[number]].result);
  }
}

void Memory::find_written_globals() {
  written_[aliases_.unknown()] = true;
  Accesses found;
  for (const ir::Index index : context_.code()) {
    if (!context_.block_of(index).valid()) continue;
    found.clear();
    find_direct_accesses(index, found);
    effects_[index] = direct_effects(index, found);
    for (const Access& access : found)
      if (access.writes) written_[access.location] = true;
  }
  // A parameter can share a global's location and still be given a caller's variable, which may well be written.
  for (const ir::FunctionId function : context_.functions())
    for (const ir::Index parameter : context_.function(function).parameters) {
      const ir::Id id = context_[parameter].result;
      if (location(id).valid() && ir::storage_class_of(context_, id) == spv::StorageClass::Function)
        written_[location(id)] = true;
    }
}

void Memory::combine_by_location(Accesses& list) const {
  for (Access& access : list) access = {aliases_.find(access.location), ir::Id::None, access.reads, access.writes};
  std::sort(list.begin(), list.end(), [](const Access& a, const Access& b) { return a.location < b.location; });
  Accesses combined;
  for (const Access& access : list) {
    if (combined.empty() || combined.back().location != access.location) combined.push_back(access);
    combined.back().reads = combined.back().reads || access.reads;
    combined.back().writes = combined.back().writes || access.writes;
  }
  list = std::move(combined);
}

// Globals beyond `capacity` are merged into one location, which keeps the cost of a call constant.
void Memory::summarize(ir::FunctionId function, size_t capacity, std::vector<Effects>& function_effects) {
  const ir::Function& body = context_.function(function);
  const CallGraph& calls = context_.get<CallGraph>();
  std::vector<Location> parameters;
  for (const ir::Index parameter : body.parameters) parameters.push_back(location(context_[parameter].result));
  std::sort(parameters.begin(), parameters.end());

  Accesses found;
  for (const ir::Index index : body.all) {
    if (!context_.block_of(index).valid()) continue;
    find_direct_accesses(index, found);
    if (context_[index].is(Op::OpFunctionCall)) {
      const ir::FunctionId callee = ir::callee_of(context_, context_[index]);
      effects_[index] |= summarized(callee) ? function_effects[callee] : Effects{.barrier = true};
      find_call_accesses(context_[index], found);
    }
    function_effects[function] |= effects_[index];
  }
  summarized_[function] = !body.blocks.empty() && !calls.reaches_recursion(function);
  if (!summarized_[function] || calls.calls_to(function).empty()) return;

  std::erase_if(found, [&](const Access& access) {
    if (is_global(access.location)) return !is_written(access.location);
    return !std::binary_search(parameters.begin(), parameters.end(), access.location);
  });
  combine_by_location(found);
  std::vector<Location> globals;
  for (const Access& access : found)
    if (is_global(access.location)) globals.push_back(access.location);
  for (size_t extra = capacity; extra < globals.size(); ++extra) aliases_.merge(globals[capacity - 1], globals[extra]);
  combine_by_location(found);
  summaries_[function] = std::move(found);
}

void Memory::record_accesses() {
  Grouped<Access>::Pairs pairs;
  Accesses found;
  written_.assign(written_.size(), false);
  for (const ir::Index index : context_.code()) {
    if (!context_.block_of(index).valid()) continue;
    found.clear();
    find_direct_accesses(index, found);
    if (context_[index].is(Op::OpFunctionCall)) find_call_accesses(context_[index], found);
    for (const Access& access : found) {
      pairs.emplace_back(index, access);
      if (access.writes) written_[access.location] = true;
    }
  }
  accesses_ = {context_.size(), pairs};
}

Overlap Memory::overlap(ir::Id part, ir::Id whole) const {
  if (!location(part).valid() || !location(whole).valid()) return Overlap::Possible;
  if (location(part) != location(whole)) return Overlap::None;
  const ConstantPath inner = constant_path(context_, part);
  const ConstantPath outer = constant_path(context_, whole);
  if (inner.object == ir::Id::None || inner.object != outer.object) return Overlap::Possible;
  bool covered = outer.depth <= inner.depth;
  for (size_t level = 0; level < std::min(inner.depth, outer.depth); ++level) {
    if (inner.index(level) == ConstantPath::kVaries || outer.index(level) == ConstantPath::kVaries) {
      covered = false;
    } else if (inner.index(level) != outer.index(level)) {
      // The elements of an array of descriptors can be one buffer.
      const bool aliased = level == 0 && !is_single_object(location(part)) &&
                           ir::has_decoration(context_, inner.object, spv::Decoration::Aliased);
      return aliased ? Overlap::Possible : Overlap::None;
    }
  }
  return covered ? Overlap::Covered : Overlap::Possible;
}

bool is_shared_storage(spv::StorageClass storage) {
  using spv::StorageClass;
  return storage != StorageClass::Function && storage != StorageClass::Private && storage != StorageClass::Input &&
         storage != StorageClass::Output;
}

}  // namespace spvshrink::analysis
