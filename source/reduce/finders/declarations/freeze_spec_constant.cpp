#include <map>

#include "reduce/opportunity.h"

namespace spvshrink::reduce {
namespace {

void freeze(Draft& draft, ir::Index index) {
  using ir::Op;
  ir::Instruction& constant = draft.modify(index);
  const std::map<Op, Op> fixed_forms{{Op::OpSpecConstantTrue, Op::OpConstantTrue},
                                     {Op::OpSpecConstantFalse, Op::OpConstantFalse},
                                     {Op::OpSpecConstant, Op::OpConstant},
                                     {Op::OpSpecConstantComposite, Op::OpConstantComposite}};
  constant.opcode = fixed_forms.contains(constant.opcode) ? fixed_forms.at(constant.opcode) : Op::OpConstantNull;
  if (constant.is(Op::OpConstantNull)) constant.operands.clear();
  for (const ir::Use& use : draft.context().uses(constant.result)) {
    const ir::Instruction& user = draft.context()[use.user];
    if (user.is(Op::OpDecorate) && ir::Decoration(user).kind() == spv::Decoration::SpecId) draft.remove(use.user);
  }
}

}  // namespace

// A composite waits until its constituents are frozen.
Opportunities find_spec_constants(const ir::Context& context) {
  Opportunities found;
  for (const ir::Index index : context.section(ir::Section::Declarations)) {
    bool is_ready = ir::is_spec_constant(context[index].opcode);
    if (context[index].is(ir::Op::OpSpecConstantComposite))
      context[index].for_each_id(
          [&](ir::Id id) { is_ready = is_ready && !ir::is_spec_constant(context.definition(id).opcode); });
    if (is_ready) found.push_back({key_of(context[index]), 1, [index](Draft& draft) { freeze(draft, index); }});
  }
  return found;
}

}  // namespace spvshrink::reduce
