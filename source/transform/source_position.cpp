#include "transform/source_position.h"

#include "transform/debug_references.h"

namespace spvshrink::transform {

using ir::Op;

bool SourcePosition::pass(const ir::Context& context, const ir::Instruction& instruction) {
  const auto is = [&](DebugOp which) { return is_debug_op(context, instruction, which); };
  const auto track = [&](const ir::Instruction*& marker, bool sets, bool clears) {
    if (sets || clears) marker = sets ? &instruction : nullptr;
    return sets || clears;
  };
  if (instruction.is(Op::OpLabel)) *this = {};
  return track(line_, instruction.is(Op::OpLine), instruction.is(Op::OpNoLine)) ||
         track(debug_line_, is(DebugOp::Line), is(DebugOp::NoLine)) ||
         track(scope_, is(DebugOp::Scope), is(DebugOp::NoScope));
}

void SourcePosition::restore(ir::Editor& editor, ir::Index before, const SourcePosition& other) const {
  ir::Builder builder(editor, before);
  const auto restore_debug = [&](const ir::Instruction* own, const ir::Instruction* last, DebugOp none) {
    if (own == last) return;
    if (own != nullptr) {
      builder.value(own->opcode, own->type, own->operands);
    } else {
      builder.value(last->opcode, last->type, {ir::ExtInst(*last).set(), ir::literal(none)});
    }
  };
  restore_debug(scope_, other.scope_, DebugOp::NoScope);
  restore_debug(debug_line_, other.debug_line_, DebugOp::NoLine);
  if (line_ != other.line_) builder.emit(line_ != nullptr ? *line_ : ir::statement(Op::OpNoLine));
}

ir::Id SourcePosition::declare_inlined_at(ir::Editor& editor) const {
  if (scope_ == nullptr) return ir::Id::None;
  const ir::Id set = ir::ExtInst(*scope_).set();
  const ir::DebugScope scope(*scope_);
  // The non-semantic set has constants where the others have literals.
  ir::Operand line = ir::literal(line_ != nullptr ? ir::Line(*line_).line() : 0);
  if (ir::String(editor.context().definition(set)).text().starts_with("NonSemantic."))
    line = debug_line_ != nullptr ? ir::DebugLine(*debug_line_).first_line()
                                  : editor.constant(editor.int_type(32, false), line.word);
  ir::Operands operands{set, ir::literal(DebugOp::InlinedAt), line, scope.scope()};
  if (scope.inlined_at() != ir::Id::None) operands.emplace_back(scope.inlined_at());
  const ir::Id id = editor.fresh_id();
  editor.add_global({Op::OpExtInst, scope_->type, id, std::move(operands)});
  return id;
}

}  // namespace spvshrink::transform
