#include "exec/vulkan/shader.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "exec/vulkan/refusal.h"
#include "ir/queries.h"

namespace spvshrink::vulkan {
namespace {

using ir::Op;

constexpr uint32_t kRuntimeArrayDescriptors = 4;

template <typename T>
T value_or_fail(Result<T> result) {
  if (!result) fail(result.error().message);
  return *std::move(result);
}

VkShaderStageFlagBits stage_of(spv::ExecutionModel model) {
  // The first six models are in the order of the stages' bits.
  if (model <= spv::ExecutionModel::GLCompute)
    return static_cast<VkShaderStageFlagBits>(1U << static_cast<uint32_t>(model));
  unsupported("only compute, vertex, tessellation, geometry and fragment shaders can be made into a pipeline");
}

VkDescriptorType image_kind(const ir::Instruction& image, bool has_sampler) {
  const auto dimension = image.as<spv::Dim>(1);
  const bool is_storage = image.word(5) == 2;
  if (dimension == spv::Dim::SubpassData) return VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
  if (dimension == spv::Dim::Buffer)
    return is_storage ? VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
  if (has_sampler) return VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  return is_storage ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
}

VkDescriptorType descriptor_kind(const ir::Context& module, const ir::Instruction& type, spv::StorageClass storage) {
  if (type.is(Op::OpTypeStruct) && storage != spv::StorageClass::UniformConstant) {
    const bool is_storage = storage == spv::StorageClass::StorageBuffer ||
                            ir::find_decoration(module, type.result, spv::Decoration::BufferBlock) != nullptr;
    return is_storage ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
  }
  if (type.is(Op::OpTypeImage)) return image_kind(type, false);
  if (type.is(Op::OpTypeSampledImage)) return image_kind(module.definition(type.id(0)), true);
  if (type.is(Op::OpTypeSampler)) return VK_DESCRIPTOR_TYPE_SAMPLER;
  if (type.is(Op::OpTypeAccelerationStructureKHR)) return VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR;
  unsupported("a resource has a type that no Vulkan descriptor has");
}

Resource reflect_resource(const Shader& shader, ir::Id variable) {
  const ir::Context& module = shader.module;
  const std::optional<reflect::Binding> bound = reflect::binding_of(module, variable);
  if (!bound || reflect::is_unbound_resource(module, variable))
    unsupported("a resource has no DescriptorSet or no Binding");
  Resource resource{.set = bound->set, .binding = bound->binding, .name = ir::name_of(module, variable)};

  const ir::Instruction* type = &module.definition(shader.pointee(variable));
  if (type->is(Op::OpTypeArray) || type->is(Op::OpTypeRuntimeArray)) {
    const uint64_t count = shader.constants.element_count(type->result).value_or(kRuntimeArrayDescriptors);
    resource.count = static_cast<uint32_t>(std::clamp<uint64_t>(count, 1, UINT32_MAX));
    type = &module.definition(type->id(0));
  }
  resource.kind = descriptor_kind(module, *type, ir::storage_class_of(module, variable));
  resource.types = {type->is(Op::OpTypeSampledImage) ? type->id(0) : type->result};
  if (resource.name.empty()) resource.name = ir::name_of(module, type->result);
  return resource;
}

bool has_depth_reference(Op opcode) {
  return opcode == Op::OpImageSampleDrefExplicitLod || opcode == Op::OpImageSampleDrefImplicitLod ||
         opcode == Op::OpImageSampleProjDrefExplicitLod || opcode == Op::OpImageSampleProjDrefImplicitLod ||
         opcode == Op::OpImageDrefGather;
}

// Everything that the sampled image of a depth comparison comes from, variables included.
std::unordered_set<ir::Id> compared_ids(const Shader& shader) {
  const ir::Context& module = shader.module;
  std::vector<ir::Id> pending;
  for (const ir::FunctionId function : shader.use.functions)
    for (const ir::Index index : module.function(function).all)
      if (has_depth_reference(module[index].opcode)) pending.push_back(module[index].id(0));

  std::unordered_set<ir::Id> found;
  while (!pending.empty()) {
    const ir::Id id = pending.back();
    pending.pop_back();
    if (!found.insert(id).second) continue;
    const ir::Instruction& source = module.definition(id);
    if (source.is(Op::OpSampledImage)) pending.push_back(source.id(1));
    if (!source.is(Op::OpFunctionParameter)) {
      pending.push_back(source.id(0));
      continue;
    }
    const ir::FunctionId owner = module.function_of(module.index_of(id));
    if (!owner.valid()) continue;
    const ir::Function& callee = module.function(owner);
    const auto position = std::find(callee.parameters.begin(), callee.parameters.end(), module.index_of(id));
    for (const ir::Use& use : module.uses(callee.id))
      if (module[use.user].is(Op::OpFunctionCall))
        pending.push_back(module[use.user].id(1 + static_cast<size_t>(position - callee.parameters.begin())));
  }
  return found;
}

bool is_sampling_kind(VkDescriptorType kind) {
  return kind == VK_DESCRIPTOR_TYPE_SAMPLER || kind == VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE ||
         kind == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
}

}  // namespace

void add_resource(std::vector<Resource>& resources, const Resource& resource) {
  const auto before = [](const Resource& a, const Resource& b) {
    return std::pair(a.set, a.binding) < std::pair(b.set, b.binding);
  };
  const auto place = std::lower_bound(resources.begin(), resources.end(), resource, before);
  if (place == resources.end() || before(resource, *place)) {
    resources.insert(place, resource);
    return;
  }
  if (place->kind != resource.kind) {
    if (!is_sampling_kind(place->kind) || !is_sampling_kind(resource.kind))
      unsupported(fmt::format("set {} binding {} holds two kinds of descriptor", resource.set, resource.binding));
    // The image's type goes first.
    if (place->kind == VK_DESCRIPTOR_TYPE_SAMPLER) place->types.clear();
    place->kind = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  }
  place->count = std::max(place->count, resource.count);
  place->compares = place->compares || resource.compares;
  place->types.insert(place->types.end(), resource.types.begin(), resource.types.end());
}

Shader::Shader(const ir::Context& context, ir::Index entry_point, const Inputs& inputs)
    : module(context),
      entry(entry_point),
      function(context[entry].id(1)),
      name(context[entry].string(2)),
      stage(stage_of(context[entry].as<spv::ExecutionModel>(0))),
      spec(value_or_fail(analysis::parse_spec_values(context, inputs.spec))),
      constants(context, spec),
      layout(context, constants),
      use(reflect::static_use(context, entry)) {
  for (const ir::Index index : module.section(ir::Section::Settings)) {
    const ir::Instruction& mode = module[index];
    if ((mode.is(Op::OpExecutionMode) || mode.is(Op::OpExecutionModeId)) && mode.id(0) == function)
      modes.push_back(&mode);
  }
  const std::unordered_set<ir::Id> compared = compared_ids(*this);
  for (const ir::Id variable : use.variables) {
    const spv::StorageClass storage = ir::storage_class_of(module, variable);
    if (storage == spv::StorageClass::PushConstant) push_block = pointee(variable);
    if (storage != spv::StorageClass::Uniform && storage != spv::StorageClass::UniformConstant &&
        storage != spv::StorageClass::StorageBuffer)
      continue;
    Resource resource = reflect_resource(*this, variable);
    resource.compares = compared.contains(variable);
    add_resource(resources, resource);
  }
}

ir::Id Shader::pointee(ir::Id variable) const { return ir::pointee_type(module, module.type_of(variable)); }

const ir::Instruction* Shader::find_mode(spv::ExecutionMode mode) const {
  for (const ir::Instruction* candidate : modes)
    if (candidate->as<spv::ExecutionMode>(1) == mode) return candidate;
  return nullptr;
}

ir::Index chosen_entry_point(const ir::Context& module, const Inputs& inputs) {
  if (module.entry_points().empty()) unsupported("the module has no entry point");
  return value_or_fail(reflect::select_entry_point(module, inputs.entry));
}

}  // namespace spvshrink::vulkan
