#include "analysis/memory/composite_accesses.h"

#include "ir/queries.h"

namespace spvshrink::analysis {
namespace {

using ir::Op;

// The type that the instruction's indices start from, and the operand that holds the first.
std::pair<ir::Id, uint32_t> start_of_indices(const ir::Context& context, const ir::Instruction& user) {
  switch (user.opcode) {
    case Op::OpAccessChain:
    case Op::OpInBoundsAccessChain:
    case Op::OpArrayLength:
      return {ir::pointee_type(context, context.type_of(ir::AccessChain(user).base())), 1};
    case Op::OpPtrAccessChain:
    case Op::OpInBoundsPtrAccessChain:
      return {ir::pointee_type(context, context.type_of(ir::AccessChain(user).base())), 2};
    case Op::OpCompositeExtract:
    case Op::OpVectorExtractDynamic:
      return {context.type_of(ir::CompositeExtract(user).composite()), 1};
    case Op::OpCompositeInsert:
    case Op::OpVectorInsertDynamic:
      return {user.type, 2};
    case Op::OpSpecConstantOp:
      if (ir::SpecConstantOp(user).operation() == Op::OpCompositeExtract) return {context.type_of(user.id(1)), 2};
      return {ir::SpecConstantOp(user).operation() == Op::OpCompositeInsert ? user.type : ir::Id::None, 3};
    default:
      return {ir::Id::None, 0};
  }
}

}  // namespace

CompositeAccesses::CompositeAccesses(const ir::Context& context) : context_(context) {
  Grouped<Access>::Pairs pairs;
  for (const ir::Index index : context.instructions()) {
    const ir::Instruction& user = context[index];
    auto [type, operand] = start_of_indices(context, user);
    for (; operand < user.size() && context.globals().contains(context.index_of(type)); ++operand) {
      const std::optional<uint64_t> element =
          user.operands[operand].is_id() ? ir::constant_value(context, user.id(operand)) : user.word(operand);
      pairs.emplace_back(context.index_of(type), Access{index, operand, element});
      type = ir::element_type(context, type, element.value_or(0));
    }
  }
  accesses_ = {context.globals().size(), pairs};
}

bool lists_constituents(Op opcode) {
  return opcode == Op::OpCompositeConstruct || opcode == Op::OpConstantComposite ||
         opcode == Op::OpSpecConstantComposite;
}

}  // namespace spvshrink::analysis
