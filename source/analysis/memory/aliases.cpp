#include "analysis/memory/aliases.h"

#include <algorithm>
#include <map>

#include "analysis/control/call_graph.h"
#include "ir/queries.h"
#include "reflect/bindings.h"

namespace spvshrink::analysis {
namespace {

using ir::Op;
using ir::Trait;
using spv::StorageClass;

// A sampled image is left out, since nothing that the shader writes can be seen through it.
bool refers_to_memory(const ir::Context& context, ir::Id type) {
  const ir::Instruction& definition = context.definition(type);
  return definition.is(Op::OpTypeImage) ? ir::ImageType(definition).sampled() != 1 : ir::is_pointer_type(context, type);
}

// The pointer that the instruction's result is a part or a view of, if there is just one.
ir::Id derived_from(const ir::Context& context, const ir::Instruction& instruction) {
  const spirv::Traits traits = spirv::traits_of(instruction.opcode);
  const ir::Binary operands(instruction);
  if (traits.has(Trait::DerivesFromSecond)) return operands.right();
  const bool is_cast = traits.has(Trait::Casts) && ir::is_pointer_type(context, instruction.type) &&
                       ir::is_pointer_type(context, context.type_of(operands.left()));
  const bool loads_image = instruction.is(Op::OpLoad) && context.definition(instruction.type).is(Op::OpTypeImage) &&
                           ir::storage_class_of(context, operands.left()) == StorageClass::UniformConstant;
  return traits.has(Trait::Derives) || is_cast || loads_image ? operands.left() : ir::Id::None;
}

// Whether the variable holds one pointer and is only ever loaded and stored, so that it acts as a phi.
bool is_pointer_slot(const ir::Context& context, const ir::Instruction& variable) {
  const auto storage = ir::Variable(variable).storage();
  if (!variable.is(Op::OpVariable) || (storage != StorageClass::Function && storage != StorageClass::Private) ||
      !refers_to_memory(context, ir::pointee_type(context, variable.type)))
    return false;
  const std::span<const ir::Use> uses = context.uses(variable.result);
  return std::all_of(uses.begin(), uses.end(), [&](const ir::Use& use) {
    const ir::Instruction& user = context[use.user];
    return ((user.is(Op::OpLoad) || user.is(Op::OpStore)) && use.operand == 0) || ir::is_descriptive(context, use);
  });
}

// Whether pointers among the operands end up where they cannot be followed.
bool hides_pointers(const ir::Context& context, const ir::Instruction& instruction) {
  const spirv::Traits traits = ir::traits_of(context, instruction);
  if (!traits.has(Trait::Known) || instruction.is(Op::OpReturnValue)) return true;
  if (instruction.is(Op::OpLoad))  // Of a whole array of images.
    return context.definition(instruction.type).is(Op::OpTypeArray) &&
           ir::storage_class_of(context, ir::Load(instruction).pointer()) == StorageClass::UniformConstant;
  const bool compares =
      instruction.is(Op::OpPtrEqual) || instruction.is(Op::OpPtrNotEqual) || instruction.is(Op::OpPtrDiff);
  return traits.has_any({Trait::Pure, Trait::Constant, Trait::SpecConstant, Trait::Subgroup}) && !compares &&
         derived_from(context, instruction) == ir::Id::None;
}

bool has_physical_pointers(const ir::Context& context) {
  for (const ir::Index index : context.section(ir::Section::Settings))
    if (context[index].is(Op::OpMemoryModel))
      return ir::MemoryModel(context[index]).addressing() != spv::AddressingModel::Logical;
  return false;
}

}  // namespace

Aliases::Aliases(const ir::Context& context) : context_(context), set_of_(context.size()), roots_(context.size()) {
  add_set(2, true);
  number_pointers();
  std::vector<Location> contents(sets_.size());
  for (const ir::Index index : context.instructions())
    if (is_pointer_slot(context, context[index]) && set_of_[index].valid())
      contents[set_of_[index]] = add_set(0, false);
  for (const ir::Index index : context.instructions()) follow_flow(index, contents);
  find_roots();
  merge_resources();
  merge_parameters();
}

Location Aliases::add_set(uint32_t objects, bool global) {
  sets_.push_back({Location(sets_.size()), objects, global});
  return sets_.back().parent;
}

Location Aliases::find(Location location) const {
  while (sets_[location].parent != location) location = sets_[location].parent = sets_[sets_[location].parent].parent;
  return location;
}

void Aliases::merge(Location a, Location b) {
  if (!a.valid() || !b.valid()) return;
  a = find(a);
  b = find(b);
  if (a == b) return;
  if (b < a) std::swap(a, b);
  sets_[b].parent = a;
  sets_[a].objects += sets_[b].objects;
  sets_[a].global = sets_[a].global || sets_[b].global;
}

Location Aliases::location(ir::Id pointer) const {
  const ir::Index index = context_.index_of(pointer);
  return index.valid() && set_of_[index].valid() ? find(set_of_[index]) : Location();
}

ir::Id Aliases::root(ir::Id pointer) const {
  const ir::Index index = context_.index_of(pointer);
  return index.valid() ? roots_[index] : ir::Id::None;
}

void Aliases::number_pointers() {
  for (const ir::Index index : context_.instructions()) {
    const ir::Instruction& instruction = context_[index];
    if (instruction.type == ir::Id::None || !refers_to_memory(context_, instruction.type)) continue;
    const ir::Index source = context_.index_of(derived_from(context_, instruction));
    if (is_memory_object(instruction)) {
      set_of_[index] = add_set(1, context_.globals().contains(index));
      roots_[index] = instruction.result;
    } else if (source < index && set_of_[source].valid()) {
      set_of_[index] = set_of_[source];
      roots_[index] = roots_[source];
    } else {
      const bool chooses = instruction.is(Op::OpPhi) || instruction.is(Op::OpSelect) || instruction.is(Op::OpLoad);
      const bool points_nowhere = instruction.is(Op::OpUndef) || instruction.is(Op::OpConstantNull);
      set_of_[index] = chooses || points_nowhere ? add_set(0, false) : Location(0);
    }
  }
}

// `contents` has, for each variable that is a pointer slot, the set of what it may hold.
void Aliases::follow_flow(ir::Index index, std::vector<Location>& contents) {
  const ir::Instruction& instruction = context_[index];
  const auto held_by = [&](ir::Id pointer) {
    const ir::Index slot = context_.index_of(pointer);
    const bool is_slot = context_[slot].is(Op::OpVariable) && set_of_[slot].valid() && contents[set_of_[slot]].valid();
    return is_slot ? contents[set_of_[slot]] : unknown();
  };
  const auto merge_operands_with = [&](Location target) {
    for (const ir::Operand& operand : instruction.operands) merge(target, location(operand.id()));
  };
  const bool chooses = instruction.is(Op::OpPhi) || instruction.is(Op::OpSelect);
  if (!chooses && hides_pointers(context_, instruction)) merge_operands_with(unknown());
  if (chooses) {
    if (set_of_[index].valid()) merge_operands_with(set_of_[index]);
  } else if (instruction.is(Op::OpStore)) {
    merge(location(ir::Store(instruction).value()), held_by(ir::Store(instruction).pointer()));
  } else if (instruction.is(Op::OpVariable)) {
    merge(location(ir::Variable(instruction).initializer()), held_by(instruction.result));
  } else if (instruction.is(Op::OpLoad) && set_of_[index].valid()) {
    if (derived_from(context_, instruction) == ir::Id::None)
      merge(set_of_[index], held_by(ir::Load(instruction).pointer()));
  }
}

// A pointer that went through phis or slots has a root if only one object ever flows into them.
void Aliases::find_roots() {
  std::vector<ir::Id> only_object(sets_.size());
  for (const ir::Index index : context_.instructions())
    if (set_of_[index].valid() && is_memory_object(context_[index]) && is_single_object(set_of_[index]))
      only_object[find(set_of_[index])] = context_[index].result;
  for (const ir::Index index : context_.instructions())
    if (set_of_[index].valid() && roots_[index] == ir::Id::None) roots_[index] = only_object[find(set_of_[index])];
}

void Aliases::merge_resources() {
  const bool physical = has_physical_pointers(context_);
  const Location aliased_resources = add_set(1, true);
  const Location aliased_workgroup = add_set(1, true);
  std::map<reflect::Binding, Location> by_binding;
  for (const ir::Index index : context_.section(ir::Section::Declarations)) {
    const ir::Instruction& variable = context_[index];
    if (!ir::is_variable(variable.opcode) || !set_of_[index].valid()) continue;
    const auto decoration = [&](spv::Decoration kind) { return ir::find_decoration(context_, variable.result, kind); };
    const auto storage = ir::Variable(variable).storage();
    const ir::Id pointee = ir::pointee_type(context_, variable.type);
    if (const auto binding = reflect::binding_of(context_, variable.result))
      merge(by_binding.try_emplace(*binding, set_of_[index]).first->second, set_of_[index]);
    if (decoration(spv::Decoration::Aliased) != nullptr)
      merge(storage == StorageClass::Workgroup ? aliased_workgroup : aliased_resources, set_of_[index]);
    const bool addressable =
        storage == StorageClass::StorageBuffer || storage == StorageClass::CrossWorkgroup ||
        (storage == StorageClass::Uniform && !ir::has_decoration(context_, pointee, spv::Decoration::Block));
    const bool exported = decoration(spv::Decoration::LinkageAttributes) != nullptr && storage != StorageClass::Input;
    if (exported || !ir::is_understood(context_, variable) ||
        (physical && addressable && decoration(spv::Decoration::Restrict) == nullptr))
      merge(unknown(), set_of_[index]);
  }
}

void Aliases::merge_parameters() {
  const CallGraph& calls = context_.get<CallGraph>();
  // What a callee does to a parameter's identity, it does to the argument.
  for (const ir::FunctionId callee : calls.callees_first()) {
    const ir::Function& function = context_.function(callee);
    const bool open = calls.reaches_recursion(callee) || function.blocks.empty() ||
                      ir::is_entry_point(context_, function.id) ||
                      ir::has_decoration(context_, function.id, spv::Decoration::LinkageAttributes);
    Location previous;
    for (size_t number = 0; number < function.parameters.size(); ++number) {
      const Location parameter = set_of_[function.parameters[number]];
      if (!parameter.valid()) continue;
      if (open) merge(unknown(), parameter);
      if (calls.calls_to(callee).empty()) merge(std::exchange(previous, parameter), parameter);
      if (!is_global(parameter)) continue;
      for (const ir::Index call : calls.calls_to(callee)) merge(parameter, location(context_[call].id(number + 1)));
    }
  }
  for (auto callee = calls.callees_first().rbegin(); callee != calls.callees_first().rend(); ++callee)
    for (const ir::Index call : calls.calls_to(*callee)) merge_arguments(call, *callee);
}

void Aliases::merge_arguments(ir::Index call, ir::FunctionId callee) {
  const std::vector<ir::Index>& parameters = context_.function(callee).parameters;
  std::map<uint32_t, Location> parameter_given;
  for (size_t number = 0; number < parameters.size() && number + 1 < context_[call].size(); ++number) {
    const Location parameter = set_of_[parameters[number]];
    const Location argument = location(context_[call].id(number + 1));
    if (!parameter.valid() || !argument.valid()) continue;
    merge(parameter, is_global(argument) ? argument : parameter_given.try_emplace(argument, parameter).first->second);
  }
}

}  // namespace spvshrink::analysis
