#include "analysis/dependence/divergence_sources.h"

#include "analysis/control/call_graph.h"
#include "analysis/memory/memory.h"
#include "ir/queries.h"

namespace spvshrink::analysis {
namespace {

using ir::Op;
using ir::Trait;
using spv::BuiltIn;
using spv::StorageClass;

bool is_uniform_built_in(BuiltIn built_in, InvocationGroup group) {
  switch (built_in) {
    case BuiltIn::NumWorkgroups:
    case BuiltIn::WorkgroupSize:
    case BuiltIn::WorkgroupId:
    case BuiltIn::WorkDim:
    case BuiltIn::GlobalSize:
    case BuiltIn::GlobalOffset:
    case BuiltIn::EnqueuedWorkgroupSize:
    case BuiltIn::SubgroupMaxSize:
    case BuiltIn::NumSubgroups:
    case BuiltIn::NumEnqueuedSubgroups:
    case BuiltIn::DeviceIndex:
    case BuiltIn::DrawIndex:
    case BuiltIn::LaunchSizeKHR:
      return true;
    case BuiltIn::SubgroupSize:
    case BuiltIn::SubgroupId:
      return group == InvocationGroup::Subgroup;
    default:
      return false;
  }
}

bool variable_differs(const ir::Context& context, const ir::Instruction& variable, InvocationGroup group) {
  const auto storage = ir::Variable(variable).storage();
  if (storage != StorageClass::Input) return is_shared_storage(storage) && !is_common_storage(storage);
  const ir::Instruction* built_in = ir::find_decoration(context, variable.result, spv::Decoration::BuiltIn);
  return built_in == nullptr || !is_uniform_built_in(ir::Decoration(*built_in).value<BuiltIn>(), group);
}

Variation subgroup_variation(const ir::Instruction& instruction) {
  const spirv::Traits traits = spirv::traits_of(instruction.opcode);
  if (traits.has(Trait::MayScan) && ir::GroupOperation(instruction).operation() != spv::GroupOperation::Reduce)
    return Variation::Always;
  if (traits.has(Trait::SameForAll)) return Variation::Never;
  return traits.has(Trait::ReadsBallot) ? Variation::WithInputs : Variation::Always;
}

bool has_unknown_callers(const ir::Context& context, ir::FunctionId function) {
  if (!function.valid()) return true;
  const ir::Id id = context.function(function).id;
  return !ir::is_entry_point(context, id) && (context.get<CallGraph>().calls_to(function).empty() ||
                                              ir::has_decoration(context, id, spv::Decoration::LinkageAttributes));
}

}  // namespace

Variation variation_of(const ir::Context& context, ir::Index index, InvocationGroup group) {
  const ir::Instruction& instruction = context[index];
  const Memory& memory = context.get<Memory>();
  if (has(instruction.opcode, Trait::Subgroup))
    return group == InvocationGroup::Subgroup ? subgroup_variation(instruction) : Variation::Always;
  bool differs = false;
  if (ir::is_variable(instruction.opcode)) {
    differs = variable_differs(context, instruction, group);
  } else if (instruction.is(Op::OpFunctionParameter)) {
    differs = has_unknown_callers(context, context.function_of(index));
  } else if (instruction.is(Op::OpFunctionCall)) {
    differs = !memory.summarized(ir::callee_of(context, instruction));
  } else if (instruction.is(Op::OpImageRead) &&
             ir::ImageType(context.definition(context.type_of(ir::ImageAccess(instruction).image()))).dim() ==
                 spv::Dim::SubpassData) {
    differs = true;
  } else {
    const Effects effects = memory.effects(index);
    const bool yields = instruction.result != ir::Id::None || (effects.barrier && memory.writes(index));
    differs = yields && (effects.atomic || effects.is_volatile || effects.barrier);
  }
  return differs ? Variation::Always : Variation::WithInputs;
}

bool is_common_storage(StorageClass storage) {
  switch (storage) {
    case StorageClass::UniformConstant:
    case StorageClass::Uniform:
    case StorageClass::Workgroup:
    case StorageClass::CrossWorkgroup:
    case StorageClass::PushConstant:
    case StorageClass::AtomicCounter:
    case StorageClass::Image:
    case StorageClass::StorageBuffer:
    case StorageClass::PhysicalStorageBuffer:
    case StorageClass::TaskPayloadWorkgroupEXT:
      return true;
    default:
      return false;
  }
}

}  // namespace spvshrink::analysis
