#include "analysis/loops/linear_values.h"

#include "ir/queries.h"

namespace spvshrink::analysis {
namespace {

using ir::Op;

// A longer expression becomes a symbol, which keeps the work per instruction constant.
constexpr size_t kMostLinearTerms = 8;

}  // namespace

uint32_t integer_width(const ir::Context& context, ir::Id type) {
  const uint32_t width = ir::scalar_width(context, type);
  return context.definition(type).is(Op::OpTypeInt) && width <= 64 ? width : 0;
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
  if (instruction.is(Op::OpLoad)) {
    const ir::Id variable = ir::Load(instruction).pointer();
    return variables_.is_tracked(variable) ? of_variable(variable, index) : std::nullopt;
  }
  if (instruction.is(Op::OpPhi)) {
    const ir::BlockId block = context_.block_of(index);
    if (!context_.get<Constructs>().is_loop(block)) return std::nullopt;
    return Linear(width, Symbol{Symbol::Kind::AtHeader, instruction.result, context_.block(block).label});
  }
  const Linear a = of(ir::Binary(instruction).left());
  const Linear b = of(ir::Binary(instruction).right());
  if (a.is_constant() && b.is_constant() && instruction.size() == 2) {
    const auto bits = spirv::evaluate(instruction.opcode, {a.scalar(), b.scalar()}, width).value();
    return bits ? std::optional(Linear(width, static_cast<int64_t>(*bits))) : std::nullopt;
  }
  // clang-format off
  switch (instruction.opcode) {
    case Op::OpCopyObject: case Op::OpBitcast: return a.width() == width ? std::optional(a) : std::nullopt;
    case Op::OpSNegate: return a.times(-1);
    case Op::OpIAdd: return a.plus(b);
    case Op::OpISub: return a.plus(b, -1);
    case Op::OpIMul:
      if (a.is_constant()) return b.times(a.constant());
      return b.is_constant() ? std::optional(a.times(b.constant())) : std::nullopt;
    case Op::OpShiftLeftLogical: {
      const auto factor = spirv::evaluate(instruction.opcode, {{{1, width}, b.scalar()}}, width).value();
      return b.is_constant() && factor ? std::optional(a.times(static_cast<int64_t>(*factor))) : std::nullopt;
    }
    default: return std::nullopt;
  }
  // clang-format on
}

}  // namespace spvshrink::analysis
