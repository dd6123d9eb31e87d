#include "reflect/bindings.h"

#include "ir/queries.h"

namespace spvshrink::reflect {

std::optional<Binding> binding_of(const ir::Context& module, ir::Id variable) {
  const auto binding = ir::decoration_value(module, variable, spv::Decoration::Binding);
  if (!binding) return std::nullopt;
  return Binding{ir::decoration_value(module, variable, spv::Decoration::DescriptorSet).value_or(0), *binding};
}

bool is_resource(const ir::Context& module, ir::Id variable) {
  const spv::StorageClass storage = ir::storage_class_of(module, variable);
  return storage == spv::StorageClass::Uniform || storage == spv::StorageClass::UniformConstant ||
         storage == spv::StorageClass::StorageBuffer;
}

bool is_unbound_resource(const ir::Context& module, ir::Id variable) {
  return is_resource(module, variable) &&
         (!binding_of(module, variable) || !ir::decoration_value(module, variable, spv::Decoration::DescriptorSet));
}

const ir::Instruction& descriptor_type(const ir::Context& module, ir::Id variable) {
  const ir::Instruction& type = module.definition(ir::pointee_type(module, module.type_of(variable)));
  const bool is_array = type.is(ir::Op::OpTypeArray) || type.is(ir::Op::OpTypeRuntimeArray);
  return is_array ? module.definition(ir::ArrayType(type).element()) : type;
}

}  // namespace spvshrink::reflect
