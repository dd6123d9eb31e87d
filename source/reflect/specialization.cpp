#include "reflect/specialization.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>
#include <deque>

#include "ir/queries.h"
#include "support/float_bits.h"

namespace spvshrink::reflect {
namespace {

using ir::Op;

constexpr uint32_t kLongestVector = 16;

std::optional<uint64_t> parse_scalar(const ir::Instruction& type, const std::string& text) {
  if (type.is(Op::OpTypeBool)) {
    if (text == "true" || text == "1") return 1;
    return text == "false" || text == "0" ? std::optional<uint64_t>(0) : std::nullopt;
  }
  char* end = nullptr;
  errno = 0;
  uint64_t bits = 0;
  const uint32_t width = ir::NumberType(type).width();
  if (type.is(Op::OpTypeFloat)) {
    bits = float_to_bits(std::strtod(text.c_str(), &end), width);
  } else if (text.starts_with('-')) {
    const int64_t number = std::strtoll(text.c_str(), &end, text.starts_with("-0x") ? 16 : 10);
    bits = spirv::low_bits(static_cast<uint64_t>(number), width);
    if (spirv::sign_extended(bits, width) != number) return std::nullopt;
  } else {
    bits = std::strtoull(text.c_str(), &end, text.starts_with("0x") ? 16 : 10);
    if (spirv::low_bits(bits, width) != bits) return std::nullopt;
  }
  if (text.empty() || *end != '\0' || errno != 0) return std::nullopt;
  return bits;
}

std::optional<uint32_t> spec_id(const ir::Context& context, const ir::Instruction& constant) {
  if (!constant.is(Op::OpSpecConstant) && !constant.is(Op::OpSpecConstantTrue) && !constant.is(Op::OpSpecConstantFalse))
    return std::nullopt;
  return ir::decoration_value(context, constant.result, spv::Decoration::SpecId);
}

// What an OpSpecConstantOp holds, as an instruction of its own.
ir::Instruction operation_in(ir::Instruction constant) {
  constant.opcode = ir::SpecConstantOp(constant).operation();
  constant.erase_operands(0, 1);
  return constant;
}

}  // namespace

std::map<uint32_t, ir::Id> spec_constants(const ir::Context& context) {
  std::map<uint32_t, ir::Id> found;
  for (const ir::Index index : context.section(ir::Section::Declarations))
    if (const auto id = spec_id(context, context[index])) found.emplace(*id, context[index].result);
  return found;
}

Result<SpecValues> parse_spec_values(const ir::Context& context, const std::map<uint32_t, std::string>& texts) {
  SpecValues values;
  if (texts.empty()) return values;
  for (const auto& [id, constant] : spec_constants(context)) {
    const auto text = texts.find(id);
    if (text == texts.end()) continue;
    const ir::Instruction& type = context.definition(context.type_of(constant));
    const auto bits = parse_scalar(type, text->second);
    if (!bits) {
      const std::string wanted = type.is(Op::OpTypeBool) ? "boolean"
                                                         : fmt::format("{}-bit {}", ir::NumberType(type).width(),
                                                                       type.is(Op::OpTypeInt) ? "integer" : "float");
      return Error{fmt::format("specialization constant {} is a {}, which '{}' is not", id, wanted, text->second)};
    }
    values[id] = *bits;
  }
  return values;
}

Specialization::Specialization(const ir::Context& context, const SpecValues& values) : context_(context) {
  for (const ir::Index index : context.section(ir::Section::Declarations)) {
    const ir::Instruction& constant = context[index];
    const ir::Id scalar = ir::component_type(context, constant.type);
    if (!ir::is_spec_constant(constant.opcode) || !ir::is_integer_or_boolean(context, scalar)) continue;
    const uint64_t count = std::max<uint64_t>(ir::element_count(context, constant.type).value_or(1), 1);
    const uint32_t width = ir::scalar_width(context, scalar);
    if (count > kLongestVector || width > 64) continue;
    std::vector<spirv::Evaluation> parts(count);
    if (constant.is(Op::OpSpecConstantOp) || scalar != constant.type) {
      for (uint32_t number = 0; number < count; ++number) parts[number] = evaluate(constant.result, number);
    } else {
      const auto id = spec_id(context, constant);
      parts[0].bits =
          id && values.contains(*id) ? spirv::low_bits(values.at(*id), width) : ir::scalar_bits(context, constant);
    }
    values_[constant.result] = std::move(parts);
  }
}

// Follows the scalar back through what only moves it, so no array or struct is ever built.
spirv::Evaluation Specialization::evaluate(ir::Id constant, uint32_t number) const {
  ir::Id id = constant;
  std::deque<uint32_t> path = {number};  // From `id` down to the scalar. What follows that is ignored.
  for (ir::Index last = context_.index_of(id).next(); context_.index_of(id) < last && !values_.contains(id);) {
    last = context_.index_of(id);
    path.push_back(0);
    if (context_[last].is(Op::OpConstantComposite) || context_[last].is(Op::OpSpecConstantComposite)) {
      id = context_[last].id(path.front());
      path.pop_front();
      continue;
    }
    if (!context_[last].is(Op::OpSpecConstantOp)) break;
    const ir::Instruction operation = operation_in(context_[last]);
    if (operation.is(Op::OpCompositeExtract)) {
      for (size_t operand = operation.size(); operand-- > 1;) path.push_front(operation.word(operand));
      id = ir::CompositeExtract(operation).composite();
    } else if (operation.is(Op::OpCompositeInsert)) {
      size_t shared = 0;
      while (shared + 2 < operation.size() && shared + 1 < path.size() && path[shared] == operation.word(shared + 2))
        ++shared;
      const bool is_inserted = shared + 2 == operation.size();
      if (is_inserted) path.erase(path.begin(), path.begin() + static_cast<std::ptrdiff_t>(shared));
      id = is_inserted ? ir::CompositeInsert(operation).object() : ir::CompositeInsert(operation).composite();
    } else if (operation.is(Op::OpVectorShuffle)) {
      const ir::VectorShuffle shuffle(operation);
      const uint32_t source = shuffle.source(path.front());
      const uint32_t in_left = ir::VectorType(context_.definition(context_.type_of(shuffle.left()))).count();
      if (source == UINT32_MAX) return {0, spirv::Fault::UndefinedOperand};
      return source < in_left ? component(shuffle.left(), source) : component(shuffle.right(), source - in_left);
    } else if (operation.is(Op::OpSelect)) {
      const spirv::Evaluation condition = component(ir::Select(operation).condition(), path.front());
      if (!condition.value()) return condition;
      id = condition.bits != 0 ? ir::Select(operation).if_true() : ir::Select(operation).if_false();
    } else {
      return compute(operation, path.front());
    }
  }
  return component(id, path.front());
}

spirv::Evaluation Specialization::compute(const ir::Instruction& operation, uint32_t number) const {
  const auto width_of = [&](ir::Id type) {
    return std::min(ir::scalar_width(context_, ir::component_type(context_, type)), 64U);
  };
  spirv::ScalarOperands operands;
  for (size_t operand = 0; operand < std::min(operation.size(), operands.size()); ++operand) {
    const spirv::Evaluation part = component(operation.id(operand), number);
    if (!part.value()) return part;
    operands[operand] = {part.bits, width_of(context_.type_of(operation.id(operand)))};
  }
  return spirv::evaluate(operation.opcode, operands, width_of(operation.type));
}

spirv::Evaluation Specialization::component(ir::Id id, size_t number) const {
  if (const auto found = values_.find(id); found != values_.end())
    return found->second[std::min(number, found->second.size() - 1)];
  const ir::Instruction& constant = context_.definition(id);
  if (constant.is(Op::OpConstantNull)) return {0};
  if (constant.is(Op::OpUndef)) return {0, spirv::Fault::UndefinedOperand};
  const auto bits = ir::constant_value(context_, constant.is(Op::OpConstantComposite) ? constant.id(number) : id);
  return {bits.value_or(0), bits ? spirv::Fault::None : spirv::Fault::NotUnderstood};
}

std::optional<uint64_t> Specialization::value(ir::Id id) const {
  return ir::is_integer_or_boolean(context_, context_.type_of(id)) ? component(id, 0).value() : std::nullopt;
}

std::optional<uint64_t> Specialization::element_count(ir::Id composite_type) const {
  const ir::Instruction& type = context_.definition(composite_type);
  return type.is(Op::OpTypeArray) ? value(ir::ArrayType(type).length()) : ir::element_count(context_, composite_type);
}

std::optional<std::array<uint32_t, 3>> Specialization::workgroup_size(ir::Id entry_function) const {
  const auto read = [](auto extent_along) -> std::optional<std::array<uint32_t, 3>> {
    std::array<uint32_t, 3> size{};
    for (size_t axis = 0; axis < size.size(); ++axis) {
      const std::optional<uint64_t> extent = extent_along(axis);
      if (!extent) return std::nullopt;
      size[axis] = static_cast<uint32_t>(*extent);
    }
    return size;
  };
  // The constant overrides the execution mode.
  for (const ir::Index index : context_.section(ir::Section::Annotations)) {
    const ir::Decoration note(context_[index]);
    if (ir::marks_workgroup_size(context_[index]) && ir::is_constant(context_.definition(note.target()).opcode))
      return read([&](size_t axis) { return component(note.target(), axis).value(); });
  }
  for (const ir::Index index : context_.section(ir::Section::Settings)) {
    const ir::Instruction& setting = context_[index];
    const ir::ExecutionMode mode(setting);
    if (mode.function() != entry_function) continue;
    if (setting.is(Op::OpExecutionMode) && mode.mode() == spv::ExecutionMode::LocalSize)
      return read([&](size_t axis) { return setting.word(2 + axis); });
    if (setting.is(Op::OpExecutionModeId) && mode.mode() == spv::ExecutionMode::LocalSizeId)
      return read([&](size_t axis) { return value(setting.id(2 + axis)); });
  }
  return std::nullopt;
}

}  // namespace spvshrink::reflect
