#include "exec/reference/machine/program.h"

#include <set>

#include "analysis/control/call_graph.h"
#include "analysis/control/constructs.h"
#include "exec/addresses.h"
#include "exec/reference/machine/machine.h"
#include "exec/subgroups.h"
#include "ir/queries.h"
#include "reflect/address_flow.h"
#include "reflect/source_places.h"

namespace spvshrink::exec::reference {
namespace {

using Mode = spv::ExecutionMode;

constexpr uint64_t kMostRegisters = (uint64_t{1} << 30) / sizeof(Value);

FloatRules float_modes_of(const Shader& shader, uint8_t width) {
  const auto has = [&](Mode wanted) {
    return std::ranges::any_of(shader.modes,
                               [&](const auto& mode) { return mode.mode() == wanted && mode.value() == width; });
  };
  return {.width = width,
          .rounding = has(Mode::RoundingModeRTE)   ? Rounding::ToEven
                      : has(Mode::RoundingModeRTZ) ? Rounding::ToZero
                                                   : Rounding::Any,
          .keeps_denormals = has(Mode::DenormPreserve),
          .flushes_denormals = has(Mode::DenormFlushToZero),
          .keeps_specials = has(Mode::SignedZeroInfNanPreserve)};
}

void gather_phi(Machine& machine, const Step& step) {
  const auto input_from = [&](uint32_t block) -> const Register& {
    size_t input = 0;
    while (input + 2 < step.operands.size() && step[input + 1].literal() != block) input += 2;
    return step[input];
  };
  const uint32_t usual = machine.previous_block(machine.active().front());
  machine.copy(input_from(usual), step.result);
  for (const Lane lane : machine.active())
    if (machine.previous_block(lane) != usual)
      machine.copy(input_from(machine.previous_block(lane)), step.result, lane);
}

void commit_phi(Machine& machine, const Step& step) { machine.copy(step[0], step.result); }

void relax_result(Machine& machine, const Step& step) {
  for (const Lane lane : machine.active())
    machine.program.relax(*step.result.type, step.rules.relaxed, machine.values(step.result, lane));
}

size_t work_of(const Step& step) {
  size_t work = 1 + size_t{step.result.size};
  for (const Register& operand : step.operands) work += operand.size;
  return step.is(Op::OpCopyMemory) ? work + step[0].type->element->size : work;
}

bool is_control(Op opcode) {
  return ir::is_branch(opcode) || opcode == Op::OpFunctionCall || ir::is_return(opcode) ||
         opcode == Op::OpUnreachable || opcode == Op::OpKill || opcode == Op::OpTerminateInvocation ||
         opcode == Op::OpEmitMeshTasksEXT;
}

// clang-format off
spv::Capability non_uniform_indexing_of(DescriptorKind kind) {
  using enum spv::Capability;
  switch (kind) {
    case DescriptorKind::StorageImage: return StorageImageArrayNonUniformIndexing;
    case DescriptorKind::UniformTexelBuffer: return UniformTexelBufferArrayNonUniformIndexing;
    case DescriptorKind::StorageTexelBuffer: return StorageTexelBufferArrayNonUniformIndexing;
    case DescriptorKind::UniformBuffer: return UniformBufferArrayNonUniformIndexing;
    case DescriptorKind::StorageBuffer: return StorageBufferArrayNonUniformIndexing;
    case DescriptorKind::InputAttachment: return InputAttachmentArrayNonUniformIndexing;
    default: return SampledImageArrayNonUniformIndexing;
  }
}
// clang-format on

// As `Object::coherent_from`. What is Volatile is also coherent.
std::vector<std::pair<uint32_t, bool>> coherent_parts(const ir::Context& module, ir::Id variable) {
  using enum spv::Decoration;
  if (ir::has_decoration(module, variable, Coherent) || ir::has_decoration(module, variable, Volatile))
    return {{0, true}};
  const ir::Instruction& block = reflect::descriptor_type(module, variable);
  std::vector<std::pair<uint32_t, bool>> parts;
  for (uint32_t member = 0; block.is(Op::OpTypeStruct) && member < block.size(); ++member) {
    const auto has = [&](spv::Decoration kind) {
      return ir::find_member_decoration(module, block.result, member, kind) != nullptr;
    };
    parts.emplace_back(ir::decoration_value(module, block.result, member, Offset).value_or(0),
                       has(Coherent) || has(Volatile));
  }
  std::ranges::sort(parts);
  if (std::ranges::none_of(parts, [](const auto& part) { return part.second; })) parts.clear();
  return parts;
}

class Decoder {
 public:
  Decoder(Program& program, Handler (*handler_for)(const Step&))
      : program_(program),
        shader_(program.shader),
        module_(program.module),
        constructs_(module_.get<analysis::Constructs>()),
        handler_for_(handler_for) {
    for (const ir::Index index : module_.section(ir::Section::Annotations))
      if (ir::is_decoration(module_[index].opcode)) decorations_.insert(ir::Decoration(module_[index]).kind());
    for (const ir::Index index : module_.section(ir::Section::Settings)) {
      const ir::Instruction& mode = module_[index];
      if (ir::is_mode(mode.opcode) && ir::ExecutionMode(mode).function() == shader_.function &&
          ir::ExecutionMode(mode).mode() == kFastMathDefault)
        fast_math_[ir::scalar_width(module_, mode.id(2))] |=
            static_cast<uint32_t>(shader_.constants.value(mode.id(3)).value_or(UINT32_MAX));
    }
  }

  void decode() {
    program_.registers.resize(module_.size());
    program_.blocks.resize(module_.blocks().size());
    program_.routines.resize(module_.functions().size());
    program_.objects.emplace_back();
    add_addressed_objects();
    const std::vector<ir::Index> declarations = needed_declarations();
    for (const ir::Index index : declarations) add_constant(index);
    for (const ir::FunctionId function : shader_.use.functions)
      for (const ir::Index index : module_.function(function).all)
        if (module_[index].is(Op::OpVariable) || module_[index].is(Op::OpUndef)) add_constant(index);
    for (const ir::Index index : declarations)
      if (module_[index].is(Op::OpVariable)) add_variable(index, program_.variable_steps);
    add_functions();
  }

 private:
  [[noreturn]] void lacks(ir::Index index) const {
    unsupported("the reference does not support " + reflect::describe_instruction(module_, index));
  }

  const ir::Instruction* decoration(ir::Id id, spv::Decoration kind) const {
    return decorations_.contains(kind) ? ir::find_decoration(module_, id, kind) : nullptr;
  }

  bool has_no_effect(const ir::Instruction& instruction) const {
    const ir::ExtendedSet set = ir::extended_set(module_, instruction);
    return set == ir::ExtendedSet::DebugInfo || set == ir::ExtendedSet::NonSemantic ||
           ir::is_line(instruction.opcode) || ir::is_merge(instruction.opcode) || instruction.is(Op::OpNop);
  }

  // The constants and variables that the entry point's code depends on.
  std::vector<ir::Index> needed_declarations() const {
    std::vector<bool> needed(module_.size());
    const auto need = [&](ir::Id id) {
      if (module_.index_of(id).valid()) needed[module_.index_of(id)] = true;
    };
    for (const ir::FunctionId function : shader_.use.functions)
      for (const ir::Index index : module_.function(function).all)
        if (!has_no_effect(module_[index])) module_[index].for_each_id(need);
    // An output may have nothing but an initializer.
    module_[shader_.entry].for_each_id([&](ir::Id id) {
      if (module_.definition(id).is(Op::OpVariable) && ir::storage_class_of(module_, id) == spv::StorageClass::Output)
        need(id);
    });
    std::vector<ir::Index> found;
    const ir::Range<ir::Index> all = module_.section(ir::Section::Declarations);
    for (ir::Index index = all.limit; index != all.first;) {
      index = index.previous();
      if (!needed[index] || module_[index].type == ir::Id::None) continue;
      module_[index].for_each_id(need);
      found.push_back(index);
    }
    return {found.rbegin(), found.rend()};
  }

  Register allocate(const Type& type, ir::Id id, bool for_each_lane) {
    if (type.obstacle.valid()) lacks(type.obstacle);
    const uint64_t end = next_ + uint64_t{type.size} * (for_each_lane ? program_.lanes : 1);
    if (end > kMostRegisters) unsupported("the shader's values and variables need more than the reference's 1 GiB");
    const Register allocated{&type, next_, for_each_lane ? type.size : 0, type.size, id};
    next_ = static_cast<uint32_t>(end);
    program_.register_file_size = std::max(program_.register_file_size, next_);
    return allocated;
  }

  uint32_t add_object(const Object& object) {
    if (program_.objects.size() >> kObjectBits != 0) unsupported("the shader has too many variables and descriptors");
    program_.objects.push_back(object);
    return static_cast<uint32_t>(program_.objects.size() - 1);
  }

  // They are Coherent only if all that may be written through any address is.
  void add_addressed_objects() {
    using enum spv::Decoration;
    bool has_addresses = false;
    bool has_coherent = false;
    bool has_incoherent = false;
    for (const ir::Index index : module_.section(ir::Section::Declarations)) {
      if (!reflect::is_address_type(module_[index])) continue;
      has_addresses = true;
      const ir::Instruction& block = module_.definition(ir::PointerType(module_[index]).pointee());
      for (uint32_t member = 0; decoration(block.result, spv::Decoration::Block) != nullptr && member < block.size();
           ++member) {
        const auto has = [&](spv::Decoration kind) {
          return ir::find_member_decoration(module_, block.result, member, kind) != nullptr;
        };
        has_coherent = has_coherent || has(Coherent) || has(Volatile);
        has_incoherent = has_incoherent || !(has(Coherent) || has(Volatile) || has(NonWritable));
      }
    }
    if (!has_addresses) return;
    Object addressed{.kind = Object::Kind::Addressed, .has_layout = true};
    if (has_coherent && !has_incoherent) addressed.coherent_from = {{0, true}};
    program_.first_addressed = static_cast<uint32_t>(program_.objects.size());
    program_.objects.resize(program_.objects.size() + kMostAddressed, addressed);
  }

  // Gives the object for the array of them.
  uint32_t add_descriptors(ir::Id variable) {
    const auto resource = std::ranges::find_if(
        shader_.resources, [&](const Resource& each) { return std::ranges::count(each.variables, variable) != 0; });
    if (resource == shader_.resources.end()) lacks(module_.index_of(variable));
    program_.has_descriptor_arrays |= resource->count > 1;
    const Slot slot = slot_of(*resource);
    const uint32_t array = add_object({.kind = Object::Kind::Descriptors, .resource = &*resource, .slot = slot});
    const bool is_aliased = decoration(variable, spv::Decoration::Aliased) != nullptr;
    Object descriptor{.kind = Object::Kind::Descriptor,
                      .has_layout = resource->is_block(),
                      .resource = &*resource,
                      .slot = slot,
                      .declaration = is_aliased ? aliased_.try_emplace(slot, array).first->second : array,
                      .may_vary = ir::has_capability(module_, non_uniform_indexing_of(resource->kind)),
                      .coherent_from = coherent_parts(module_, variable)};
    for (; descriptor.slot.element < resource->count; ++descriptor.slot.element, ++descriptor.declaration)
      add_object(descriptor);
    return array;
  }

  uint32_t object_for(ir::Index index) {
    const ir::Id variable = module_[index].result;
    const ir::Id pointee = shader_.pointee(variable);
    if (reflect::is_resource(module_, variable)) {
      const bool is_array = reflect::descriptor_type(module_, variable).result != pointee;
      return add_descriptors(variable) + (is_array ? 0 : 1);
    }
    const spv::StorageClass storage = ir::storage_class_of(module_, variable);
    if (storage == spv::StorageClass::TaskPayloadWorkgroupEXT ||
        (storage == spv::StorageClass::Output && shares_outputs(shader_.stage)))
      return add_object({.kind = Object::Kind::Workgroup, .is_captured = true, .variable = variable});
    switch (storage) {
      case spv::StorageClass::Function:
      case spv::StorageClass::Private:
      case spv::StorageClass::Input:
      case spv::StorageClass::Output:
        return add_object({.kind = Object::Kind::Local, .variable = variable});
      case spv::StorageClass::PushConstant:
        return add_object({.kind = Object::Kind::Push, .has_layout = true, .variable = variable});
      case spv::StorageClass::Workgroup:
        return add_object({.kind = Object::Kind::Workgroup,
                           .has_layout = decoration(pointee, spv::Decoration::Block) != nullptr,
                           .variable = variable});
      default:
        lacks(index);
    }
  }

  void add_constant(ir::Index index) {
    const ir::Instruction& constant = module_[index];
    if (!ir::is_understood(module_, constant)) lacks(index);
    program_.registers[index] = allocate(program_.types[constant.type], constant.result, false);
    const Register& place = program_.registers[index];
    Value value;
    if (constant.is(Op::OpUndef)) {
      value = undefined_value(Cause::Undef, index);
    } else if (constant.is(Op::OpVariable)) {
      value.bits = Pointer{object_for(index)}.bits();
    } else if (place.type->count == 0 && place.type->width != 0 && !constant.is(Op::OpSpecConstantOp)) {
      const auto spec_id = ir::decoration_value(module_, constant.result, spv::Decoration::SpecId);
      const bool is_given = spec_id && shader_.spec.contains(*spec_id);
      value.bits = is_given ? shader_.spec.at(*spec_id) : ir::scalar_bits(module_, constant);
    } else if (!constant.is(Op::OpConstantNull)) {
      program_.constant_steps.push_back(step_for(index));
    }
    program_.constants.resize(next_, value);
  }

  void add_variable(ir::Index index, std::vector<Step>& steps) {
    const ir::Id variable = module_[index].result;
    Object& object = program_.objects[program_.object_of(variable)];
    if (object.kind != Object::Kind::Local) return;
    object.storage = allocate(program_.types[shader_.pointee(variable)], variable, true);
    const ir::Instruction* built_in = decoration(variable, spv::Decoration::BuiltIn);
    if (built_in != nullptr && ir::Decoration(*built_in).value<spv::BuiltIn>() == spv::BuiltIn::HelperInvocation)
      program_.helper_built_in = variable;
    steps.push_back(step_for(index));
    steps.back().result = object.storage;
  }

  // No function calls itself, so each has one frame, behind those of all its callers.
  void add_functions() {
    const auto& calls = module_.get<analysis::CallGraph>();
    const ir::FunctionId entry = module_.function_named(shader_.function);
    if (calls.reaches_recursion(entry)) unsupported("Vulkan allows no recursion");
    std::map<uint32_t, uint32_t> frame_starts = {{entry, next_}};
    for (auto function = calls.callees_first().rbegin(); function != calls.callees_first().rend(); ++function) {
      if (!frame_starts.contains(*function)) continue;
      next_ = frame_starts[*function];
      add_function(*function);
      for (const ir::Index call : calls.calls_in(*function)) {
        uint32_t& start = frame_starts[ir::callee_of(module_, module_[call])];
        start = std::max(start, next_);
      }
    }
  }

  void add_function(ir::FunctionId id) {
    const ir::Function& function = module_.function(id);
    if (!constructs_.sound(id)) lacks(function.all.first);
    for (const ir::Index index : function.all) {
      const ir::Instruction& instruction = module_[index];
      const bool is_value = instruction.type != ir::Id::None && !instruction.is(Op::OpFunction);
      if (is_value && program_.registers[index].type == nullptr && !has_no_effect(instruction))
        program_.registers[index] = allocate(program_.types[instruction.type], instruction.result, true);
    }
    Routine& routine = program_.routines[id];
    routine.entry = constructs_.position(function.blocks.first);
    for (const ir::Index parameter : function.parameters) routine.parameters.push_back(program_.registers[parameter]);
    for (const ir::Index parameter : function.parameters) add_relaxation(parameter, program_.blocks[routine.entry]);
    for (const ir::BlockId block : constructs_.order(id)) add_block(block);
  }

  bool is_relaxed(ir::Id id) const { return decoration(id, spv::Decoration::RelaxedPrecision) != nullptr; }

  // RelaxedPrecision on a variable or a member holds for its loads and stores.
  bool points_to_relaxed(ir::Id pointer) const {
    if (!decorations_.contains(spv::Decoration::RelaxedPrecision)) return false;
    for (; !is_relaxed(pointer); pointer = ir::Unary(module_.definition(pointer)).operand()) {
      const ir::Instruction& source = module_.definition(pointer);
      if (!ir::derives_pointer(source.opcode)) return false;
      if (!ir::is_access_chain(source.opcode)) continue;
      const Type* type = program_.types[module_.type_of(ir::AccessChain(source).base())].element;
      for (size_t at = 1; at < source.size(); ++at) {
        const Member* member =
            type->members.empty() ? nullptr : &type->members[ir::constant_value(module_, source.id(at)).value_or(0)];
        if (member != nullptr && member->is_relaxed) return true;
        type = member != nullptr ? member->type : type->element;
      }
    }
    return true;
  }

  // RelaxedPrecision on an image's variable holds for what is read from it.
  bool is_relaxed_image(ir::Id image) const {
    const ir::Instruction& source = module_.definition(image);
    if (!ir::is_handle_type(module_.definition(source.type))) return false;
    if (is_relaxed(image)) return true;
    return source.is(Op::OpLoad) ? points_to_relaxed(ir::Load(source).pointer()) : is_relaxed_image(source.id(0));
  }

  void add_relaxation(ir::Index index, Block& block) const {
    const ir::Instruction& instruction = module_[index];
    const Register& result = program_.registers[index];
    if (result.size == 0 || (result.width() != 0 && result.width() != 32)) return;
    const bool is_load = instruction.is(Op::OpLoad);
    const bool whole =
        is_relaxed(result.id) || (is_load && points_to_relaxed(ir::Load(instruction).pointer())) ||
        ((result.width() != 0 || result.type->is(Op::OpTypeStruct)) && is_relaxed_image(instruction.id(0))) ||
        (instruction.is(Op::OpFunctionCall) && is_relaxed(ir::Call(instruction).callee()));
    if (whole || (is_load && result.type->has_relaxed_member))
      block.body.push_back({.run = relax_result, .source = index, .result = result, .rules = {.relaxed = whole}});
  }

  void add_block(ir::BlockId id) {
    Block& block = program_.blocks[constructs_.position(id)];
    block.id = id;
    block.body.reserve(module_.block(id).all.size());
    std::vector<Step> commits;
    for (const ir::Index index : module_.block(id).body()) {
      const ir::Instruction& instruction = module_[index];
      if (has_no_effect(instruction) || instruction.is(Op::OpUndef)) continue;
      if (instruction.is(Op::OpVariable)) {
        add_variable(index, block.body);
        continue;
      }
      Step step = step_for(index);
      const Register result = step.result;
      if (step.is(Op::OpPhi)) {
        step.result = allocate(*result.type, result.id, true);
        commits.push_back({.run = commit_phi, .source = index, .result = result, .operands = {step.result}});
      }
      (step.is(Op::OpPhi) ? block.phis : block.body).push_back(std::move(step));
      add_relaxation(index, block);
      if (ir::is_atomic(instruction.opcode) && result.size > 0)
        program_.uses_atomic_results |= std::ranges::any_of(
            module_.uses(result.id), [&](const ir::Use& use) { return !ir::is_descriptive(module_, use); });
    }
    block.phis.insert(block.phis.end(), commits.begin(), commits.end());
    for (const Step& step : block.phis) block.work += work_of(step);
    for (const Step& step : block.body) block.work += work_of(step);
  }

  Register operand_for(const ir::Operand& operand) const {
    if (!operand.is_id()) return {.base = operand.word};
    const ir::Instruction& definition = module_.definition(operand.id());
    if (definition.is(Op::OpLabel)) return {.base = constructs_.position(module_.block_labelled(operand.id()))};
    if (definition.is(Op::OpFunction)) return {.base = module_.function_named(operand.id())};
    return program_.register_of(operand.id());
  }

  bool is_shareable(const Step& step) const {
    using enum spv::Op;
    if (step.is(OpLoad)) {
      const ir::Instruction& root = program_.root_of(step[ir::Load::pointer_at].id);
      if (!root.is(OpVariable)) return false;
      const Object& object = program_.objects[program_.object_of(root.result)];
      return object.kind == Object::Kind::Push ||
             (object.resource != nullptr && (!object.resource->is_block() || !object.resource->writable()));
    }
    constexpr Op kMoves[] = {OpCompositeConstruct, OpCompositeExtract, OpCompositeInsert, OpVectorShuffle,
                             OpCopyObject,         OpCopyLogical,      OpSampledImage,    OpImage};
    return std::ranges::count(kMoves, step.opcode) == 0 &&
           (step.is(OpImageQuerySizeLod) || ir::traits_of(module_, module_[step.source]).has(ir::Trait::Pure));
  }

  Step step_for(ir::Index index) {
    const ir::Instruction& instruction = module_[index];
    Step step{.opcode = instruction.opcode, .source = index, .result = program_.registers[index]};
    size_t first = 0;
    if (instruction.is(Op::OpSpecConstantOp)) {
      step.opcode = ir::SpecConstantOp(instruction).operation();
      first = 1;
    } else if (ir::extended_set(module_, instruction) == ir::ExtendedSet::Glsl) {
      step.function = static_cast<GLSLstd450>(ir::ExtInst(instruction).number());
      first = ir::ExtInst::first_argument_at;
    }
    step.operands.reserve(instruction.size() - first);
    for (size_t operand = first; operand < instruction.size(); ++operand)
      step.operands.push_back(operand_for(instruction.operands[operand]));
    add_decorations(step);
    step.run = step.is(Op::OpPhi) ? gather_phi : handler_for_(step);
    step.is_shareable = step.result.stride != 0 && is_shareable(step);
    step.leaves_floats = step.result.type != nullptr && !step.result.type->is_float &&
                         !step.is(Op::OpCompositeConstruct) && !step.is(Op::OpCompositeInsert) &&
                         std::ranges::any_of(step.operands, [](const Register& operand) {
                           return operand.type != nullptr && operand.type->is_float;
                         });
    const bool is_understood = ir::is_understood(module_, instruction) || is_interlock(step.opcode);
    if ((step.run == nullptr && !is_control(step.opcode)) || !is_understood) lacks(index);
    return step;
  }

  // What FPFastMathDefault allows the step. Nothing unless it speaks of all the step's floats.
  std::optional<uint32_t> default_fast_math(const Step& step) const {
    if (fast_math_.empty()) return std::nullopt;
    std::optional<uint32_t> flags;
    for (size_t at = 0; at <= step.operands.size(); ++at) {
      const Type* type = at < step.operands.size() ? step[at].type : step.result.type;
      if (type == nullptr || !type->is_float) continue;
      if (!fast_math_.contains(type->width)) return std::nullopt;
      flags = flags.value_or(0) | fast_math_.at(type->width);
    }
    return flags;
  }

  FloatRules rules_of(const Step& step, uint32_t width) const {
    FloatRules asked = program_.modes_for(width);
    asked.relaxed = width == 32 && is_relaxed(step.result.id);
    asked.no_contraction = decoration(step.result.id, spv::Decoration::NoContraction) != nullptr;
    if (const ir::Instruction* note = decoration(step.result.id, spv::Decoration::FPFastMathMode)) {
      asked = with_fast_math(asked, ir::Decoration(*note).value());
    } else if (const std::optional<uint32_t> flags = default_fast_math(step)) {
      asked = with_fast_math(asked, *flags);
    }
    if (const ir::Instruction* note = decoration(step.result.id, spv::Decoration::FPRoundingMode)) {
      const auto mode = ir::Decoration(*note).value<spv::FPRoundingMode>();
      asked.rounding = mode == spv::FPRoundingMode::RTE   ? Rounding::ToEven
                       : mode == spv::FPRoundingMode::RTZ ? Rounding::ToZero
                                                          : Rounding::Any;
    }
    return binding_rules(asked, step.opcode, step.function);
  }

  void add_decorations(Step& step) const {
    const auto has = [&](spv::Decoration kind) { return decoration(step.result.id, kind) != nullptr; };
    if (step.is(Op::OpStore)) step.rules.relaxed = points_to_relaxed(step[ir::Store::pointer_at].id);
    if (step.is(Op::OpCopyMemory)) step.rules.relaxed = points_to_relaxed(step[0].id) || points_to_relaxed(step[1].id);
    if (step.result.type == nullptr) return;
    const bool has_typed_operand = !step.operands.empty() && step[0].type != nullptr;
    step.rules =
        rules_of(step, step.result.type->is_float || !has_typed_operand ? step.result.width() : step[0].width());
    if (has_typed_operand && step.operands.back().type != nullptr)
      step.last_operand_rules = rules_of(step, step.operands.back().width());
    step.no_signed_wrap = has(spv::Decoration::NoSignedWrap);
    step.no_unsigned_wrap = has(spv::Decoration::NoUnsignedWrap);
  }

  Program& program_;
  const Shader& shader_;
  const ir::Context& module_;
  const analysis::Constructs& constructs_;
  Handler (*handler_for_)(const Step&);
  std::set<spv::Decoration> decorations_;   // The kinds that occur at all.
  std::map<Slot, uint32_t> aliased_;        // The first Aliased variable's object on each binding.
  std::map<uint32_t, uint32_t> fast_math_;  // By the width of the floats.
  uint32_t next_ = 0;                       // The first free register.
};

}  // namespace

Program::Program(const Shader& decoded, uint32_t lane_count, Handler (*handler_for)(const Step&))
    : shader(decoded),
      module(decoded.module),
      lanes(lane_count),
      types(decoded),
      float_modes{float_modes_of(decoded, 16), float_modes_of(decoded, 32), float_modes_of(decoded, 64)},
      has_vulkan_memory_model(ir::has_vulkan_memory_model(module)),
      uses_subgroups(exec::uses_subgroups(decoded)) {
  Decoder(*this, handler_for).decode();
}

bool Object::is_coherent_at(uint32_t offset) const {
  const auto next = std::ranges::upper_bound(coherent_from, std::pair(offset, true));
  return next != coherent_from.begin() && std::prev(next)->second;
}

const ir::Instruction& Program::root_of(ir::Id id) const {
  const ir::Instruction* source = &module.definition(id);
  while (ir::derives_pointer(source->opcode) ||
         (source->is(Op::OpLoad) && module.definition(source->type).is(Op::OpTypeImage)))
    source = &module.definition(ir::Unary(*source).operand());
  return *source;
}

void Program::relax(const Type& type, bool whole, std::span<Value> scalars) const {
  if (!whole && !type.has_relaxed_member) return;
  auto scalar = scalars.begin();
  for (const Placement& place : types.placements(type, 0)) {
    if (place.type->width == 32 && (whole || place.is_relaxed))
      *scalar = relaxed(*scalar, place.type->is_float, place.type->is_signed);
    ++scalar;
  }
}

}  // namespace spvshrink::exec::reference
