#include "transform/one_invocation.h"

#include "ir/queries.h"

namespace spvshrink::transform {
namespace {

using ir::Op;

constexpr size_t kSizeAt = ir::ExecutionMode::value_at;

bool ids_are_ones(const ir::Context& context, const ir::Instruction& instruction, size_t first) {
  for (size_t operand = first; operand < instruction.size(); ++operand)
    if (ir::constant_value(context, instruction.id(operand)) != 1U) return false;
  return true;
}

// The constant may be used before the place where new constants go, so it gets a one of its own.
void set_constant_to_ones(ir::Editor& editor, ir::Index index) {
  const ir::Context& context = editor.context();
  const ir::Instruction& size = context[index];
  if (!(size.is(Op::OpConstantComposite) || size.is(Op::OpSpecConstantComposite)) || ids_are_ones(context, size, 0))
    return;
  const ir::Id one = editor.fresh_id();
  editor.insert_before(index, {Op::OpConstant, ir::element_type(context, size.type, 0), one, {ir::literal(1)}});
  editor.modify(index).opcode = Op::OpConstantComposite;
  editor.modify(index).operands = {one, one, one};
}

}  // namespace

bool has_several_invocations(const ir::Instruction& instruction) {
  return instruction.is(Op::OpExecutionMode) &&
         ir::ExecutionMode(instruction).mode() == spv::ExecutionMode::LocalSize &&
         (instruction.word(kSizeAt) != 1 || instruction.word(kSizeAt + 1) != 1 || instruction.word(kSizeAt + 2) != 1);
}

void keep_one_invocation(ir::Editor& editor) {
  const ir::Context& context = editor.context();
  for (const ir::Index index : context.globals()) {
    const ir::Instruction& instruction = context[index];
    const bool by_ids = instruction.is(Op::OpExecutionModeId) &&
                        ir::ExecutionMode(instruction).mode() == spv::ExecutionMode::LocalSizeId;
    if (has_several_invocations(instruction) || (by_ids && !ids_are_ones(context, instruction, kSizeAt))) {
      const ir::Operand one = ir::literal(1);
      editor.modify(index).opcode = Op::OpExecutionMode;
      editor.modify(index).operands = {ir::ExecutionMode(instruction).function(),
                                       ir::literal(spv::ExecutionMode::LocalSize), one, one, one};
    } else if (ir::marks_workgroup_size(instruction)) {
      set_constant_to_ones(editor, context.index_of(ir::Decoration(instruction).target()));
    }
  }
}

}  // namespace spvshrink::transform
