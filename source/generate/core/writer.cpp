#include "generate/core/writer.h"

namespace spvshrink::generate {

Writer::Writer(uint64_t seed, const Options& options)
    : random(seed),
      features(random, options),
      types(out, random, features),
      style{random.one_of({0.1, 0.25, 0.4, 0.6}),
            features.has(Feature::MixedSigns) ? random.one_of({0.0, 0.1, 0.4}) : 0} {}

bool Writer::can_write(const Form& form) const {
  if (!has(feature_of(form.operation))) return false;
  if (form.capabilities().empty()) return has_version(form.origin.minor);
  return std::ranges::any_of(form.capabilities(), [&](spv::Capability each) { return features.allows(each); });
}

bool Writer::suits(spirv::Operation operation, const Type* integer) const {
  return has(Feature::MixedSigns) || form_of(operation).is_signed().value_or(integer->is_signed) == integer->is_signed;
}

const Form* Writer::any_form(spirv::Trait trait) {
  std::vector<const Form*> found;
  for (const Form& form : all_forms())
    if (form.has(trait) && can_write(form)) found.push_back(&form);
  return found.empty() ? nullptr : random.among(found);
}

void Writer::require(spv::Capability capability) {
  if (required_.contains(capability)) return;
  required_.insert(capability);
  out.capability(capability);
  const Origin origin = origin_of(capability);
  if (!has_version(origin.minor)) out.extension(origin.extension);
}

ir::Operands Writer::operands_for(spirv::Operation operation, const Arguments& arguments) {
  const Form& form = form_of(operation);
  const std::span<const spv::Capability> choices = form.capabilities();
  if (!choices.empty() && std::ranges::none_of(choices, [&](spv::Capability each) { return required_.contains(each); }))
    require(*std::ranges::find_if(choices, [&](spv::Capability each) { return features.allows(each); }));
  if (!has_version(form.origin.minor) && !form.origin.extension.empty()) out.extension(form.origin.extension);

  ir::Operands operands;
  operands.reserve(arguments.size() + 2);
  for (const Argument& argument : arguments) {
    operands.push_back(argument.operand);
    if (argument.operand.is_id()) set_used(argument.operand.id());
  }
  return operands;
}

Value Writer::emit(spirv::Operation operation, const Type* type, const Arguments& arguments) {
  ir::Operands operands = operands_for(operation, arguments);
  const Id type_id = types.id(type);
  Value result{.type = type, .is_constant = specializes};
  if (operation >= spirv::kGlsl) {
    result.id = out.value(static_cast<GLSLstd450>(operation - spirv::kGlsl), type_id, std::move(operands));
  } else if (!specializes) {
    result.id = out.value(static_cast<Op>(operation), type_id, std::move(operands));
  } else if (operation == spirv::code(Op::OpCompositeConstruct)) {
    result.id = out.declare_distinct(Op::OpSpecConstantComposite, type_id, std::move(operands));
  } else {
    operands.insert(operands.begin(), ir::literal(operation));
    result.id = out.declare_distinct(Op::OpSpecConstantOp, type_id, std::move(operands));
  }
  if (type->has_floats())
    for (const Argument& argument : arguments) result.spread = result.spread.with(argument.spread);
  return result;
}

void Writer::statement(Op opcode, const Arguments& arguments) {
  out.statement(opcode, operands_for(spirv::code(opcode), arguments));
}

void Writer::call_without_result(const Arguments& arguments) {
  out.value(Op::OpFunctionCall, out.void_type(), operands_for(spirv::code(Op::OpFunctionCall), arguments));
}

Value Writer::variable(Storage storage, const Type* pointee, Id initializer) {
  const Id id = out.variable(storage, types.id(pointee), initializer);
  types.maybe_name(id);
  return {.id = id, .type = types.pointer(storage, pointee), .is_writable = true, .is_whole = true};
}

void Writer::bind(Id resource) {
  out.decorate(resource, spv::Decoration::DescriptorSet, 0);
  out.decorate(resource, spv::Decoration::Binding, bindings_++);
}

void Writer::set_used(Id id, bool is_so) {
  if (ir::raw(id) >= used_.size()) used_.resize(2 * size_t{ir::raw(id)});
  used_[ir::raw(id)] = is_so;
}

}  // namespace spvshrink::generate
