#include "reflect/specialization.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>

#include "ir/queries.h"
#include "spirv/scalar.h"
#include "support/float_bits.h"

namespace spvshrink::analysis {
namespace {

using ir::Op;

uint64_t low_bits(uint64_t bits, uint32_t width) { return width < 64 ? bits & ((uint64_t{1} << width) - 1) : bits; }

uint32_t scalar_width(const ir::Instruction& type) { return type.is(Op::OpTypeBool) ? 1 : type.word(0); }

std::optional<uint64_t> parse_scalar(const ir::Instruction& type, const std::string& text) {
  if (type.is(Op::OpTypeBool)) {
    if (text == "true" || text == "1") return 1;
    return text == "false" || text == "0" ? std::optional<uint64_t>(0) : std::nullopt;
  }
  char* end = nullptr;
  errno = 0;
  uint64_t bits = 0;
  const uint32_t width = type.word(0);
  if (type.is(Op::OpTypeFloat)) {
    bits = float_to_bits(std::strtod(text.c_str(), &end), width);
  } else if (text.starts_with('-')) {
    const int64_t number = std::strtoll(text.c_str(), &end, text.starts_with("-0x") ? 16 : 10);
    bits = low_bits(static_cast<uint64_t>(number), width);
    if (spirv::sign_extended(bits, width) != number) return std::nullopt;
  } else {
    bits = std::strtoull(text.c_str(), &end, text.starts_with("0x") ? 16 : 10);
    if (low_bits(bits, width) != bits) return std::nullopt;
  }
  if (text.empty() || *end != '\0' || errno != 0) return std::nullopt;
  return bits;
}

std::optional<uint64_t> fold_specialized(Op opcode, uint64_t a, uint64_t b, uint32_t width) {
  const int64_t signed_a = spirv::sign_extended(a, width);
  const int64_t signed_b = spirv::sign_extended(b, width);
  const bool divides = b != 0 && !(signed_b == -1 && signed_a == INT64_MIN);
  const std::optional<uint64_t> none;
  // clang-format off
  switch (opcode) {
    case Op::OpUConvert: return a;
    case Op::OpSConvert: return signed_a;
    case Op::OpSNegate: return 0 - a;
    case Op::OpNot: case Op::OpLogicalNot: return ~a;
    case Op::OpIAdd: return a + b;
    case Op::OpISub: return a - b;
    case Op::OpIMul: return a * b;
    case Op::OpUDiv: return b != 0 ? a / b : none;
    case Op::OpUMod: return b != 0 ? a % b : none;
    case Op::OpSDiv: return divides ? static_cast<uint64_t>(signed_a / signed_b) : none;
    case Op::OpSRem: case Op::OpSMod: return signed_a >= 0 && signed_b > 0 ? a % b : none;
    case Op::OpShiftLeftLogical: return b < 64 ? a << b : none;
    case Op::OpShiftRightLogical: return b < 64 ? a >> b : none;
    case Op::OpShiftRightArithmetic: return b < 64 ? static_cast<uint64_t>(signed_a >> b) : none;
    case Op::OpBitwiseAnd: case Op::OpLogicalAnd: return a & b;
    case Op::OpBitwiseOr: case Op::OpLogicalOr: return a | b;
    case Op::OpBitwiseXor: return a ^ b;
    case Op::OpIEqual: case Op::OpLogicalEqual: return a == b;
    case Op::OpINotEqual: case Op::OpLogicalNotEqual: return a != b;
    case Op::OpULessThan: return a < b;
    case Op::OpULessThanEqual: return a <= b;
    case Op::OpUGreaterThan: return a > b;
    case Op::OpUGreaterThanEqual: return a >= b;
    case Op::OpSLessThan: return signed_a < signed_b;
    case Op::OpSLessThanEqual: return signed_a <= signed_b;
    case Op::OpSGreaterThan: return signed_a > signed_b;
    case Op::OpSGreaterThanEqual: return signed_a >= signed_b;
    default: return none;
  }
  // clang-format on
}

bool is_scalar_spec_constant(Op opcode) {
  return opcode == Op::OpSpecConstant || opcode == Op::OpSpecConstantTrue || opcode == Op::OpSpecConstantFalse;
}

}  // namespace

std::map<uint32_t, ir::Id> spec_constants(const ir::Context& context) {
  std::map<uint32_t, ir::Id> found;
  for (const ir::Index index : context.section(ir::Section::Declarations)) {
    if (!is_scalar_spec_constant(context[index].opcode)) continue;
    if (const auto* id = ir::find_decoration(context, context[index].result, spv::Decoration::SpecId))
      found.emplace(id->word(2), context[index].result);
  }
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
                                                         : fmt::format("{}-bit {}", type.word(0),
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
    if (!ir::is_spec_constant(constant.opcode)) continue;
    const ir::Instruction& type = context.definition(constant.type);
    if (!type.is(Op::OpTypeInt) && !type.is(Op::OpTypeBool)) continue;
    std::optional<uint64_t> bits = uint64_t{constant.word(1)} << 32 | constant.word(0);
    if (constant.is(Op::OpSpecConstantTrue)) bits = 1;
    if (constant.is(Op::OpSpecConstantOp)) bits = evaluate(constant);
    const auto* id = ir::find_decoration(context, constant.result, spv::Decoration::SpecId);
    if (id != nullptr && values.contains(id->word(2))) bits = values.at(id->word(2));
    if (bits) values_[constant.result] = low_bits(*bits, scalar_width(type));
  }
}

std::optional<uint64_t> Specialization::evaluate(const ir::Instruction& operation) const {
  const auto opcode = operation.as<Op>(0);
  if (opcode == Op::OpCompositeExtract) {
    const ir::Instruction& composite = context_.definition(operation.id(1));
    if (operation.size() != 3 || !(composite.is(Op::OpSpecConstantComposite) || composite.is(Op::OpConstantComposite)))
      return std::nullopt;
    return value(composite.id(operation.word(2)));
  }
  const auto a = value(operation.id(1));
  if (a && opcode == Op::OpSelect) return value(operation.id(*a != 0 ? 2 : 3));
  const auto b = operation.size() > 2 ? value(operation.id(2)) : 0;
  if (!a || !b) return std::nullopt;
  return fold_specialized(opcode, *a, *b, scalar_width(context_.definition(context_.type_of(operation.id(1)))));
}

std::optional<uint64_t> Specialization::value(ir::Id id) const {
  const auto found = values_.find(id);
  return found != values_.end() ? found->second : ir::constant_value(context_, id);
}

std::optional<uint64_t> Specialization::element_count(ir::Id composite_type) const {
  const ir::Instruction& type = context_.definition(composite_type);
  return type.is(Op::OpTypeArray) ? value(type.id(1)) : ir::element_count(context_, composite_type);
}

std::optional<std::array<uint32_t, 3>> Specialization::workgroup_size(ir::Id entry_function) const {
  const auto read = [&](const ir::Instruction& source, size_t first) -> std::optional<std::array<uint32_t, 3>> {
    std::array<uint32_t, 3> size{};
    for (size_t axis = 0; axis < size.size(); ++axis) {
      const ir::Id id = source.id(first + axis);
      const auto extent = id != ir::Id::None ? value(id) : source.word(first + axis);
      if (!extent) return std::nullopt;
      size[axis] = static_cast<uint32_t>(*extent);
    }
    return size;
  };
  // The constant overrides the execution mode.
  for (const ir::Index index : context_.section(ir::Section::Annotations)) {
    const ir::Instruction& note = context_[index];
    if (note.is(Op::OpDecorate) && note.as<spv::Decoration>(1) == spv::Decoration::BuiltIn &&
        note.as<spv::BuiltIn>(2) == spv::BuiltIn::WorkgroupSize &&
        ir::is_constant(context_.definition(note.id(0)).opcode))
      return read(context_.definition(note.id(0)), 0);
  }
  for (const ir::Index index : context_.section(ir::Section::Settings)) {
    const ir::Instruction& mode = context_[index];
    if (!(mode.is(Op::OpExecutionMode) || mode.is(Op::OpExecutionModeId)) || mode.id(0) != entry_function) continue;
    const auto kind = mode.as<spv::ExecutionMode>(1);
    if (kind == spv::ExecutionMode::LocalSize || kind == spv::ExecutionMode::LocalSizeId) return read(mode, 2);
  }
  return std::nullopt;
}

}  // namespace spvshrink::analysis
