#include "reduce/size.h"

#include "transform/constants.h"
#include "transform/idioms.h"
#include "transform/one_invocation.h"

namespace spvshrink::reduce {
namespace {

using ir::Op;

uint64_t own_intricacy(const ir::Context& context, const ir::Instruction& instruction) {
  switch (instruction.opcode) {
    case Op::OpConstant:
      if (ir::scalar_bits(context, instruction) == 0) return 0;
      return ir::scalar_bits(context, instruction) == transform::bits_of_one(context, instruction.type) ? 1 : 2;
    case Op::OpConstantTrue:
    case Op::OpKill:
    case Op::OpTerminateInvocation:
    case Op::OpUnreachable:
      return 1;
    case Op::OpCapability:
      return ir::Capability(instruction).capability() != spv::Capability::Shader ? 1 : 0;
    case Op::OpMemoryModel:
      return ir::MemoryModel(instruction).addressing() != spv::AddressingModel::Logical ||
                     ir::MemoryModel(instruction).memory() != spv::MemoryModel::GLSL450
                 ? 1
                 : 0;
    case Op::OpExecutionMode:
      return transform::has_several_invocations(instruction) ? 1 : 0;
    case Op::OpFunction:
    case Op::OpSelectionMerge:
    case Op::OpLoopMerge:
      return instruction.word(transform::hints_operand(instruction)) != 0 ? 1 : 0;
    case Op::OpBranchConditional:
      return ir::BranchConditional(instruction).if_true() != ir::BranchConditional(instruction).if_false() ? 1 : 0;
    default:
      return ir::is_spec_constant(instruction.opcode) ? 3 : 0;
  }
}

}  // namespace

Size::Size(const ir::Context& context) : instructions(context.size()) {
  for (const ir::Index index : context.instructions()) {
    const ir::Instruction& instruction = context[index];
    words += instruction.word_count();
    intricacy += own_intricacy(context, instruction);
    if (!context.block_of(index).valid()) continue;
    // A computed operand counts for more the later it is computed.
    for (const ir::Operand& operand : instruction.operands) {
      const ir::Index definition = context.index_of(operand.id());
      if (context.code().contains(definition) && context[definition].type != ir::Id::None)
        intricacy += 1 + definition - context.code().first;
    }
  }
}

}  // namespace spvshrink::reduce
