#include "analysis/loops/linear_values.h"

#include "ir/queries.h"

namespace spvshrink::analysis {
namespace {

using ir::Op;

// A longer expression becomes a symbol, which keeps the work per instruction constant.
constexpr size_t kMostLinearTerms = 8;

}  // namespace

uint32_t integer_width(const ir::Context& context, ir::Id type) {
  const ir::Instruction& definition = context.definition(type);
  return definition.is(Op::OpTypeInt) && definition.word(0) <= 64 ? definition.word(0) : 0;
}

LinearValues::LinearValues(const ir::Context& context) : context_(context), variables_(context.get<LocalVariables>()) {
  for (const ir::FunctionId function : context.functions()) {
    for (const ir::BlockId block : context.get<Constructs>().order(function)) {
      for (const ir::Index index : context.block(block).body()) {
        if (integer_width(context, context[index].type) == 0) continue;
        std::optional<Linear> value = evaluate(index);
        if (value && value->terms().size() <= kMostLinearTerms)
          values_.emplace(context[index].result, *std::move(value));
      }
    }
  }
}

Linear LinearValues::of(ir::Id value) const {
  if (const auto known = values_.find(value); known != values_.end()) return known->second;
  const uint32_t width = integer_width(context_, context_.type_of(value));
  if (const std::optional<uint64_t> bits = ir::constant_value(context_, value))
    return {width, static_cast<int64_t>(*bits)};
  return {width, Symbol{Symbol::Kind::Value, value}};
}

std::optional<Linear> LinearValues::of_variable(ir::Id variable, ir::Index place) const {
  const LocalVariables::Source source = variables_.source(variable, place);
  if (source.value != ir::Id::None) return of(source.value);
  if (!source.loop.valid()) return std::nullopt;
  return Linear(integer_width(context_, ir::pointee_type(context_, context_.type_of(variable))),
                Symbol{Symbol::Kind::AtHeader, variable, context_.block(source.loop).label});
}

std::optional<Linear> LinearValues::evaluate(ir::Index index) const {
  const ir::Instruction& instruction = context_[index];
  const uint32_t width = integer_width(context_, instruction.type);
  const auto operand = [&](size_t number) { return of(instruction.id(number)); };
  switch (instruction.opcode) {
    case Op::OpLoad:
      return variables_.is_tracked(instruction.id(0)) ? of_variable(instruction.id(0), index) : std::nullopt;
    case Op::OpPhi:
      if (!context_.get<Constructs>().is_loop(context_.block_of(index))) return std::nullopt;
      return Linear(width,
                    Symbol{Symbol::Kind::AtHeader, instruction.result, context_.block(context_.block_of(index)).label});
    case Op::OpCopyObject:
    case Op::OpBitcast:
      return operand(0).width() == width ? std::optional(operand(0)) : std::nullopt;
    case Op::OpSNegate:
      return operand(0).times(-1);
    case Op::OpIAdd:
      return operand(0).plus(operand(1));
    case Op::OpISub:
      return operand(0).plus(operand(1), -1);
    case Op::OpIMul:
      if (operand(0).is_constant()) return operand(1).times(operand(0).constant());
      return operand(1).is_constant() ? std::optional(operand(0).times(operand(1).constant())) : std::nullopt;
    case Op::OpShiftLeftLogical: {
      const Linear shift = operand(1);
      if (!shift.is_constant() || shift.constant() < 0 || shift.constant() >= width) return std::nullopt;
      return operand(0).times(static_cast<int64_t>(uint64_t{1} << shift.constant()));
    }
    default:
      return std::nullopt;
  }
}

}  // namespace spvshrink::analysis
