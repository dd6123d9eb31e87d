#include <algorithm>

#include "ir/queries.h"
#include "reduce/finders/substitution.h"
#include "reduce/opportunity.h"
#include "transform/sweep.h"

namespace spvshrink::reduce {
namespace {

// The operands that have the instruction's own type, so that it can be bypassed.
std::vector<ir::Id> operands_of_own_type(const ir::Context& context, ir::Index index) {
  constexpr size_t kMostOperands = 3;
  const ir::Instruction& instruction = context[index];
  const bool is_plain = transform::is_plain_type(context, instruction.type);
  std::vector<ir::Id> values;
  if (!is_plain && !ir::derives_pointer(instruction.opcode)) return values;
  for (const ir::Operand& operand : instruction.operands) {
    const ir::Instruction& value = context.definition(operand.id());
    if (values.size() < kMostOperands && value.type == instruction.type && !value.is(ir::Op::OpFunction) &&
        !value.is(ir::Op::OpSampledImage) && context.get<analysis::Dominators>().available(value.result, index))
      values.push_back(value.result);
  }
  return values;
}

}  // namespace

Opportunities find_value_substitutions(const ir::Context& context) {
  const auto& substitutes = context.get<Substitutes>();
  Opportunities found;
  for (const ir::Index index : context.code()) {
    const ir::Instruction& instruction = context[index];
    if (!context.block_of(index).valid() || instruction.type == ir::Id::None ||
        context.uses(instruction.result).empty() || transform::is_unused(context, index))
      continue;
    std::vector<ir::Id> values = operands_of_own_type(context, index);
    for (const ir::Id value : substitutes.earlier_values(index)) values.push_back(value);
    values.push_back(substitutes.constant(instruction.type));
    uint8_t tier = 0;
    for (auto value = values.begin(); value != values.end(); ++value)
      if (*value != ir::Id::None && std::find(values.begin(), value, *value) == value)
        found.push_back(substitution(context, index, *value, tier++));
  }
  return found;
}

}  // namespace spvshrink::reduce
