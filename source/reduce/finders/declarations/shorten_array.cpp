#include "analysis/memory/composite_accesses.h"
#include "ir/queries.h"
#include "reduce/opportunity.h"
#include "transform/constants.h"

namespace spvshrink::reduce {
namespace {

void shorten_to_one(Draft& draft, ir::Index index) {
  const ir::Context& context = draft.context();
  // The length must be declared ahead of the array, so it is a new constant even if there is a 1 further on.
  ir::Instruction one = context.definition(ir::ArrayType(context[index]).length());
  one.result = draft.fresh_id();
  transform::set_scalar_bits(one, 1);
  draft.modify(index).operands[ir::ArrayType::length_at] = draft.insert_before(index, std::move(one)).result;

  for (const ir::Use& use : context.uses(context[index].result))
    if (analysis::lists_constituents(context[use.user].opcode)) draft.modify(use.user).erase_operands(1);
  for (const auto& access : context.get<analysis::CompositeAccesses>().of(context[index].result)) {
    if (access.element.value_or(0) == 0) continue;
    ir::Operand& element = draft.modify(access.user).operands[access.operand];
    element = element.is_id() ? ir::Operand(draft.constant(context.type_of(element.id()), 0)) : ir::literal(0);
  }
  draft.merge_duplicates();
}

}  // namespace

Opportunities find_arrays_to_shorten(const ir::Context& context) {
  Opportunities found;
  for (const ir::Index index : context.section(ir::Section::Declarations))
    if (context[index].is(ir::Op::OpTypeArray) && ir::element_count(context, context[index].result).value_or(0) > 1)
      found.push_back({key_of(context[index]), 1, [index](Draft& draft) { shorten_to_one(draft, index); }});
  return found;
}

}  // namespace spvshrink::reduce
