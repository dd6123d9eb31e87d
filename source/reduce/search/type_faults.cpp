#include "reduce/search/type_faults.h"

#include <algorithm>

#include "analysis/memory/composite_accesses.h"
#include "ir/queries.h"

namespace spvshrink::reduce {
namespace {

using ir::Op;

// Types that extensions add have rules of their own, so only these are judged.
bool is_core_data_type(const ir::Instruction& type) {
  constexpr Op kCore[] = {Op::OpTypeBool,   Op::OpTypeInt,   Op::OpTypeFloat,   Op::OpTypeVector,      Op::OpTypeMatrix,
                          Op::OpTypeStruct, Op::OpTypeArray, Op::OpTypePointer, Op::OpTypeRuntimeArray};
  return std::ranges::count(kCore, type.opcode) > 0;
}

bool is_made_of_other_than(const ir::Context& context, ir::Id type, Op scalar) {
  const ir::Instruction& whole = context.definition(type);
  const ir::Instruction& part =
      whole.is(Op::OpTypeVector) ? context.definition(ir::VectorType(whole).element()) : whole;
  return is_core_data_type(part) && !part.is(scalar);
}

bool has_wrong_constituents(const ir::Context& context, const ir::Instruction& constant) {
  const ir::Instruction& type = context.definition(constant.type);
  if (!is_core_data_type(type)) return false;
  const std::optional<uint64_t> count = ir::element_count(context, constant.type);
  if (!count) return !type.is(Op::OpTypeArray);
  if (*count != constant.size()) return true;
  for (size_t place = 0; place < constant.size(); ++place)
    if (context.definition(context.type_of(constant.id(place))).opcode !=
        context.definition(ir::element_type(context, constant.type, place)).opcode)
      return true;
  return false;
}

bool has_wrong_length(const ir::Context& context, const ir::Instruction& array) {
  const ir::Instruction& length = context.definition(ir::ArrayType(array).length());
  return !context.definition(length.type).is(Op::OpTypeInt) || length.is(Op::OpUndef) ||
         (length.is(Op::OpConstant) && ir::scalar_bits(context, length) == 0);
}

bool has_wrong_member_index(const ir::Context& context, const ir::Instruction& type) {
  return std::ranges::any_of(context.get<analysis::CompositeAccesses>().of(type.result),
                             [&](const auto& access) { return access.element && *access.element >= type.size(); });
}

// An option lets structs of one layout stand for each other, so only the kinds of type are compared.
bool points_to_other_than(const ir::Context& context, ir::Id pointer_type, ir::Id type) {
  return context.definition(pointer_type).is(Op::OpTypePointer) &&
         context.definition(ir::pointee_type(context, pointer_type)).opcode != context.definition(type).opcode;
}

bool is_ill_typed(const ir::Context& context, const ir::Instruction& instruction) {
  switch (instruction.opcode) {
    case Op::OpTypeArray:
      return has_wrong_length(context, instruction);
    case Op::OpTypeStruct:
      return has_wrong_member_index(context, instruction);
    case Op::OpConstantComposite:
      return has_wrong_constituents(context, instruction);
    case Op::OpVariable: {
      const ir::Id initializer = ir::Variable(instruction).initializer();
      return initializer != ir::Id::None &&
             points_to_other_than(context, instruction.type, context.type_of(initializer));
    }
    case Op::OpLoad:
      return points_to_other_than(context, context.type_of(ir::Load(instruction).pointer()), instruction.type);
    case Op::OpStore:
      return points_to_other_than(context, context.type_of(ir::Store(instruction).pointer()),
                                  context.type_of(ir::Store(instruction).value()));
    case Op::OpBranchConditional:
      return !context.definition(context.type_of(ir::BranchConditional(instruction).condition())).is(Op::OpTypeBool);
    case Op::OpIAdd:
    case Op::OpISub:
    case Op::OpIMul:
    case Op::OpBitwiseAnd:
    case Op::OpBitwiseOr:
    case Op::OpBitwiseXor:
      return is_made_of_other_than(context, instruction.type, Op::OpTypeInt);
    case Op::OpFAdd:
    case Op::OpFSub:
    case Op::OpFMul:
    case Op::OpFDiv:
      return is_made_of_other_than(context, instruction.type, Op::OpTypeFloat);
    case Op::OpIEqual:
    case Op::OpULessThan:
    case Op::OpSLessThan:
    case Op::OpFOrdLessThan:
      return is_made_of_other_than(context, instruction.type, Op::OpTypeBool);
    default:
      return false;
  }
}

}  // namespace

bool has_type_fault(const ir::Context& context) {
  return std::ranges::any_of(context.module().instructions,
                             [&](const ir::Instruction& instruction) { return is_ill_typed(context, instruction); });
}

}  // namespace spvshrink::reduce
