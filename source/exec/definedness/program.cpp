#include "exec/definedness/program.h"

#include <algorithm>

#include "exec/definedness/memory_model.h"
#include "ir/queries.h"
#include "reflect/block_layout.h"
#include "reflect/entry_points.h"

namespace spvshrink::definedness {
namespace {

using ir::Op;
using spv::Decoration;

constexpr uint64_t kAbsurdCells = uint64_t{1} << 40;

uint64_t saturated_product(uint64_t a, uint64_t b) {
  return static_cast<uint64_t>(std::min<Wide>(Wide{std::min(a, kAbsurdCells)} * b, kAbsurdCells));
}

bool is_invocation_id(spv::BuiltIn built_in) {
  using enum spv::BuiltIn;
  return built_in == NumWorkgroups || built_in == WorkgroupSize || built_in == WorkgroupId ||
         built_in == LocalInvocationId || built_in == GlobalInvocationId || built_in == LocalInvocationIndex;
}

bool is_coherent(const ir::Context& context, ir::Id variable) {
  if (ir::has_decoration(context, variable, Decoration::Coherent)) return true;
  const ir::Instruction& block = reflect::descriptor_type(context, variable);
  for (uint32_t member = 0; member < block.size(); ++member)
    if (ir::find_member_decoration(context, block.result, member, Decoration::Coherent) == nullptr) return false;
  return block.is(Op::OpTypeStruct);
}

bool is_decorated_anywhere(const ir::Context& context, ir::Id variable, Decoration decoration) {
  const ir::Instruction& block = reflect::descriptor_type(context, variable);
  for (uint32_t member = 0; member < block.size() && block.is(Op::OpTypeStruct); ++member)
    if (ir::find_member_decoration(context, block.result, member, decoration) != nullptr) return true;
  return ir::has_decoration(context, variable, decoration);
}

bool is_only_stored_to(const ir::Context& context, ir::Id pointer, size_t depth = 0) {
  return depth < kDeepestNesting && std::ranges::all_of(context.uses(pointer), [&](const ir::Use& use) {
           const ir::Instruction& user = context[use.user];
           if (ir::is_access_chain(user.opcode)) return is_only_stored_to(context, user.result, depth + 1);
           return ir::is_descriptive(context, use) || user.is(Op::OpEntryPoint) ||
                  (user.is(Op::OpStore) && use.operand == ir::Store::pointer_at);
         });
}

bool runs_at_least_once(spv::ExecutionModel stage) {
  using enum spv::ExecutionModel;
  return stage == Vertex || stage == TessellationControl || stage == TessellationEvaluation || stage == Geometry;
}

}  // namespace

bool is_opaque(const ir::Context& context, const ir::Instruction& instruction) {
  const ir::ExtendedSet set = ir::extended_set(context, instruction);
  if (set == ir::ExtendedSet::DebugInfo || set == ir::ExtendedSet::NonSemantic) return false;
  return !ir::is_understood(context, instruction) ||
         (ir::is_mode(instruction.opcode) && !has(ir::ExecutionMode(instruction).mode(), ir::Trait::Known));
}

Program::Program(const ir::Context& module, ir::Index entry_point, const Launch& how)
    : context(module),
      constructs(module.get<analysis::Constructs>()),
      launch(how),
      constants(module, how.spec),
      divergence(module),
      orders_by_operands(ir::has_vulkan_memory_model(module)),
      entry(module.function_named(ir::EntryPoint(module[entry_point]).function())) {
  const auto size = constants.workgroup_size(ir::EntryPoint(context[entry_point]).function());
  is_compute = size && ir::EntryPoint(context[entry_point]).model() == spv::ExecutionModel::GLCompute;
  may_repeat = runs_at_least_once(ir::EntryPoint(context[entry_point]).model());
  for (size_t axis = 0; is_compute && axis < local_size.size(); ++axis)
    local_size[axis] = std::clamp((*size)[axis], 1U, 1U << 16);
  count_cells();
  find_escaping_values();

  // An output that nothing mentions is left undefined, so it counts too.
  std::vector<ir::Id> variables = reflect::static_use(context, entry_point).variables;
  for (const ir::Operand& listed : context[entry_point].operands)
    if (ir::storage_class_of(context, listed.id()) == spv::StorageClass::Output) variables.push_back(listed.id());
  std::sort(variables.begin(), variables.end());
  variables.erase(std::unique(variables.begin(), variables.end()), variables.end());
  std::map<Binding, std::vector<Global*>> bindings;
  for (const ir::Id variable : variables) add_global(variable, bindings);
  for (const auto& [binding, aliases] : bindings) {
    measure_tails(binding, aliases);
    note_aliases(aliases);
  }
  find_unknown_parts();
  find_relaxed_values();
}

// Even where nothing runs them. What decides their effect joins their fingerprint when they do run.
void Program::find_unknown_parts() {
  for (const ir::Index index : context.instructions()) {
    understood.push_back(!is_opaque(context, context[index]));
    if (!understood.back())
      declared_hazards.push_back({Hazard::NotUnderstood, index, mix(0x0DD, context[index].opcode)});
    if (context[index].is(Op::OpUndef) && !context.uses(context[index].result).empty())
      declared_hazards.push_back({Hazard::Undef, index, mix(0xDEF, ir::raw(context[index].result))});
  }
}

void Program::find_relaxed_values() {
  relaxed.assign(context.size(), false);
  bool memory_is_relaxed = false;
  for (const ir::Index index : context.section(ir::Section::Annotations)) {
    const ir::Decoration note(context[index]);
    const ir::Index target = context.index_of(note.target());
    if (!ir::is_decoration(context[index].opcode) || note.kind() != Decoration::RelaxedPrecision || !target.valid())
      continue;
    const ir::Id type = context[target].type;
    const bool is_memory = type == ir::Id::None || ir::is_pointer_type(context, type);
    memory_is_relaxed = memory_is_relaxed || is_memory;
    relaxed[target] = !is_memory && !ir::is_handle_type(context.definition(type));
  }
  // Which load reads such memory is not followed.
  for (const ir::Index index : memory_is_relaxed ? context.code() : ir::Range<ir::Index>())
    if (context[index].is(Op::OpLoad) && !ir::is_handle_type(context.definition(context[index].type)))
      relaxed[index] = true;
}

void Program::count_cells() {
  cell_counts_.assign(context.globals().size(), 1);
  for (const ir::Index index : context.section(ir::Section::Declarations)) {
    const ir::Instruction& type = context[index];
    if (type.is(Op::OpTypeVoid)) {
      cell_counts_[index] = 0;
    } else if (type.is(Op::OpTypeStruct)) {
      std::vector<uint64_t> offsets = {0};
      for (const ir::Operand& member : type.operands)
        offsets.push_back(std::min(offsets.back() + cell_count(member.id()), kAbsurdCells));
      cell_counts_[index] = offsets.back();
      member_offsets_[type.result] = std::move(offsets);
    } else if (type.opcode == Op::OpTypeVector || type.opcode == Op::OpTypeMatrix || type.opcode == Op::OpTypeArray ||
               type.opcode == Op::OpTypeRuntimeArray) {
      cell_counts_[index] = saturated_product(constants.element_count(type.result).value_or(kAbsurdCells),
                                              cell_count(ir::ArrayType(type).element()));
    }
  }
}

uint64_t Program::cell_count(ir::Id type) const {
  const ir::Index index = context.index_of(type);
  return index < cell_counts_.size() ? cell_counts_[index] : 0;
}

uint64_t Program::cell_offset(ir::Id composite_type, uint64_t index) const {
  const ir::Instruction& type = context.definition(composite_type);
  if (!type.is(Op::OpTypeStruct)) return saturated_product(index, cell_count(ir::ArrayType(type).element()));
  const auto offsets = member_offsets_.find(composite_type);
  return offsets != member_offsets_.end() && index < type.size() ? offsets->second[index] : kAbsurdCells;
}

uint32_t Program::width(ir::Id type) const {
  const uint32_t bits = ir::scalar_width(context, ir::component_type(context, type));
  return bits == 0 ? 64 : std::min(bits, 64U);
}

void Program::add_global(ir::Id variable, std::map<Binding, std::vector<Global*>>& bindings) {
  Global& global = globals.emplace_back(Global{.id = variable, .coherent = is_coherent(context, variable)});
  const spv::StorageClass storage = ir::storage_class_of(context, variable);
  global.readable = !is_decorated_anywhere(context, variable, Decoration::NonReadable);
  global.writable = !is_decorated_anywhere(context, variable, Decoration::NonWritable);
  const auto* built_in = ir::find_decoration(context, variable, Decoration::BuiltIn);
  if (built_in != nullptr && is_compute && is_invocation_id(ir::Decoration(*built_in).value<spv::BuiltIn>()))
    global.built_in = ir::Decoration(*built_in).value<spv::BuiltIn>();
  global.tells_helpers =
      built_in != nullptr && ir::Decoration(*built_in).value<spv::BuiltIn>() == spv::BuiltIn::HelperInvocation;
  global.is_output = storage == spv::StorageClass::Output;
  global.is_only_stored = global.is_output && is_only_stored_to(context, variable);
  if (global.built_in || global.is_output || storage == spv::StorageClass::Private) global.kind = Global::Kind::Own;
  if (storage == spv::StorageClass::Workgroup) global.kind = Global::Kind::Workgroup;
  if (storage == spv::StorageClass::Workgroup) global.memory = Global::Memory::Workgroup;
  if (storage == spv::StorageClass::UniformConstant) global.memory = Global::Memory::Image;

  if (global.kind == Global::Kind::Resource) global.binding = reflect::binding_of(context, variable);
  if (!global.binding) {
    global.slot = slots++;
    return;
  }
  std::vector<Global*>& aliases = bindings[*global.binding];
  global.slot = aliases.empty() ? slots++ : aliases.front()->slot;
  aliases.push_back(&global);
}

void Program::measure_tails(Binding binding, const std::vector<Global*>& aliases) const {
  std::vector<ir::Id> blocks;
  blocks.reserve(aliases.size());
  for (const Global* global : aliases) blocks.push_back(reflect::descriptor_type(context, global->id).result);
  for (size_t alias = 0; alias < aliases.size(); ++alias) {
    const std::optional<reflect::RuntimeArray> tail = reflect::runtime_array_of(context, blocks[alias]);
    if (!tail) continue;
    uint64_t size = 0;
    if (launch.buffer_sizes.contains(binding)) {
      size = launch.buffer_sizes.at(binding);
    } else if (launch.runtime_array_bytes > 0) {
      size = reflect::BlockLayout(context, constants).buffer_size(blocks, launch.runtime_array_bytes);
    }
    aliases[alias]->tail_offset = tail->offset;
    aliases[alias]->tail_stride = tail->stride;
    aliases[alias]->tail_length = tail->length_in(size);
  }
}

void Program::note_aliases(const std::vector<Global*>& aliases) {
  for (Global* global : aliases) {
    if (aliases.size() == 1) return;
    global->overlaid = std::any_of(aliases.begin(), aliases.end(), [&](const Global* other) {
      return context.type_of(other->id) != context.type_of(global->id);
    });
    // A compiler may take the two for separate memory.
    if (reflect::descriptor_type(context, global->id).is(Op::OpTypeStruct) &&
        !ir::has_decoration(context, global->id, Decoration::Aliased))
      declared_hazards.push_back({Hazard::NotUnderstood, context.index_of(global->id),
                                  mix(0xA11A5, ir::raw(global->id), global->binding->set, global->binding->binding)});
  }
}

void Program::find_escaping_values() {
  Grouped<ir::Index>::Pairs pairs;
  for (const ir::BlockId block : context.blocks()) {
    if (!constructs.in_structure(block)) continue;
    const ir::BlockId innermost = constructs.innermost_loop(block);
    for (const ir::Index index : innermost.valid() ? context.block(block).body() : ir::Range<ir::Index>()) {
      if (context[index].result == ir::Id::None) continue;
      ir::BlockId loop = innermost;
      size_t depth = 0;
      for (const ir::Use& use : context.uses(context[index].result)) {
        const ir::BlockId user = context.block_of(use.user);
        for (; user.valid() && loop.valid() && !constructs.contains(loop, user) && depth < kDeepestNesting; ++depth) {
          pairs.emplace_back(loop, index);
          loop = constructs.enclosing_loop(loop);
        }
      }
    }
  }
  escaping_ = Grouped<ir::Index>(context.blocks().size(), pairs);
}

}  // namespace spvshrink::definedness
