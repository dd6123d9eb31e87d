#include "transform/debug_references.h"

#include "ir/queries.h"

namespace spvshrink::transform {

bool is_debug_op(const ir::Context& context, const ir::Instruction& instruction, DebugOp which) {
  return ir::is_ext_inst(instruction.opcode) && instruction.as<DebugOp>(1) == which &&
         ir::extended_set(context, instruction) == ir::ExtendedSet::DebugInfo;
}

void forget_in_debug_info(ir::Editor& editor, ir::Id id) {
  const ir::Context& context = editor.context();
  for (const ir::Use& use : context.uses(id)) {
    const ir::Instruction& user = context[use.user];
    if (use.operand == ir::Use::kType || ir::extended_set(context, user) != ir::ExtendedSet::DebugInfo) continue;
    if (context.code().contains(use.user)) {
      editor.remove(use.user);
    } else {
      editor.modify(use.user).operands[use.operand] =
          ir::Builder(editor, use.user)
              .value(ir::Op::OpExtInst, user.type, {user.id(0), ir::literal(DebugOp::InfoNone)});
    }
  }
}

}  // namespace spvshrink::transform
