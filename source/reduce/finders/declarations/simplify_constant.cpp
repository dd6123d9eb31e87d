#include "reduce/opportunity.h"
#include "transform/constants.h"

namespace spvshrink::reduce {

Opportunities find_constants_to_simplify(const ir::Context& context) {
  Opportunities found;
  for (const ir::Index index : context.section(ir::Section::Declarations)) {
    const ir::Instruction& constant = context[index];
    const auto offer = [&](uint8_t tier, ir::Op opcode, uint64_t bits) {
      found.push_back({key_of(constant, tier), constant.is(ir::Op::OpConstantComposite) ? constant.size() : 0,
                       [index, opcode, bits](Draft& draft) {
                         const bool is_allowed =
                             opcode != ir::Op::OpUndef || draft.placeholders() == transform::Placeholder::Undef;
                         if (!is_allowed || !draft.claim(index)) return;
                         ir::Instruction& simpler = draft.modify(index);
                         simpler.opcode = opcode;
                         if (opcode != ir::Op::OpConstant) simpler.operands.clear();
                         transform::set_scalar_bits(simpler, bits);
                       },
                       tier});
    };
    if (constant.is(ir::Op::OpConstantTrue)) offer(0, ir::Op::OpConstantFalse, 0);
    if (constant.is(ir::Op::OpConstantComposite)) {
      offer(0, ir::Op::OpConstantNull, 0);
      offer(1, ir::Op::OpUndef, 0);
    }
    if (!constant.is(ir::Op::OpConstant) || ir::scalar_bits(context, constant) == 0) continue;
    offer(0, ir::Op::OpConstant, 0);
    const uint64_t one = transform::bits_of_one(context, constant.type);
    if (ir::scalar_bits(context, constant) != one) offer(1, ir::Op::OpConstant, one);
  }
  return found;
}

}  // namespace spvshrink::reduce
