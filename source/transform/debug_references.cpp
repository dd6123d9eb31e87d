#include "transform/debug_references.h"

#include <algorithm>

#include "ir/queries.h"

namespace spvshrink::transform {

bool is_debug_op(const ir::Context& context, const ir::Instruction& instruction, DebugOp which) {
  return ir::is_ext_inst(instruction.opcode) && ir::ExtInst(instruction).number() == static_cast<uint32_t>(which) &&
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
              .value(ir::Op::OpExtInst, user.type, {ir::ExtInst(user).set(), ir::literal(DebugOp::InfoNone)});
    }
  }
}

ir::Module without_stray_declares(const ir::Context& before, ir::Module module) {
  const auto is_rebound = [&](const ir::Instruction& note) {
    return is_debug_op(before, note, DebugOp::Declare) &&
           ir::DebugBinding(note).value() != ir::DebugBinding(before.definition(note.result)).value();
  };
  if (std::ranges::none_of(module.instructions, is_rebound)) return module;
  const ir::Context context(std::move(module));
  ir::Editor editor(context);
  for (const ir::Index index : context.code()) {
    if (!is_rebound(context[index])) continue;
    const ir::Instruction& bound = context.definition(ir::DebugBinding(context[index]).value());
    if (bound.is(ir::Op::OpVariable) || bound.is(ir::Op::OpFunctionParameter)) continue;
    editor.modify(index).operands[ir::ExtInst::number_at] = ir::literal(DebugOp::Value);
    if (ir::is_pointer_type(context, bound.type)) editor.remove(index);
  }
  return editor.finish();
}

}  // namespace spvshrink::transform
