#include "transform/source_position.h"

#include "transform/debug_references.h"

namespace spvshrink::transform {

using ir::Op;

void SourcePosition::pass(const ir::Context& context, const ir::Instruction& instruction) {
  const auto is = [&](DebugOp which) { return is_debug_op(context, instruction, which); };
  if (instruction.is(Op::OpLabel)) *this = {};
  if (ir::is_line(instruction.opcode)) line_ = instruction.is(Op::OpLine) ? &instruction : nullptr;
  if (is(DebugOp::Line) || is(DebugOp::NoLine)) debug_line_ = is(DebugOp::Line) ? &instruction : nullptr;
  if (is(DebugOp::Scope) || is(DebugOp::NoScope)) scope_ = is(DebugOp::Scope) ? &instruction : nullptr;
}

void SourcePosition::restore(ir::Editor& editor, ir::Index before, const SourcePosition& other) const {
  ir::Builder builder(editor, before);
  const auto restore_debug = [&](const ir::Instruction* own, const ir::Instruction* last, DebugOp none) {
    if (own == last) return;
    if (own != nullptr) {
      builder.value(own->opcode, own->type, own->operands);
    } else {
      builder.value(last->opcode, last->type, {last->id(0), ir::literal(none)});
    }
  };
  restore_debug(scope_, other.scope_, DebugOp::NoScope);
  restore_debug(debug_line_, other.debug_line_, DebugOp::NoLine);
  if (line_ != other.line_) builder.emit(line_ != nullptr ? *line_ : ir::statement(Op::OpNoLine));
}

ir::Id SourcePosition::declare_inlined_at(ir::Editor& editor) const {
  if (scope_ == nullptr) return ir::Id::None;
  // The non-semantic set has constants where the others have literals.
  ir::Operand line = ir::literal(line_ != nullptr ? line_->word(1) : 0);
  if (editor.context().definition(scope_->id(0)).string(0).starts_with("NonSemantic."))
    line = debug_line_ != nullptr ? debug_line_->id(3) : editor.constant(editor.int_type(32, false), line.word);
  ir::Operands operands{scope_->id(0), ir::literal(DebugOp::InlinedAt), line, scope_->id(2)};
  if (scope_->id(3) != ir::Id::None) operands.emplace_back(scope_->id(3));
  const ir::Id id = editor.fresh_id();
  editor.add_global({Op::OpExtInst, scope_->type, id, std::move(operands)});
  return id;
}

}  // namespace spvshrink::transform
