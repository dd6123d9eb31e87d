
#include "ir/queries.h"
#include "opt/passes.h"
#include "transform/ssa/promote_variables.h"

namespace spvshrink::opt {
namespace {

// One round can free a variable whose address or constant index went through another. Real chains of that are short.
constexpr int kPromotionRounds = 8;

std::vector<ir::Index> invocation_variables(const ir::Context& context) {
  std::vector<ir::Index> variables;
  for (const ir::Index index : context.instructions()) {
    if (!context[index].is(ir::Op::OpVariable)) continue;
    const auto storage = ir::Variable(context[index]).storage();
    if (storage == spv::StorageClass::Function || storage == spv::StorageClass::Private) variables.push_back(index);
  }
  return variables;
}

// Whether the round gave an access chain a constant index, or took a pointer out of a variable.
bool may_free_more(const ir::Editor& editor) {
  const ir::Context& context = editor.context();
  for (const ir::Index index : context.code()) {
    const ir::Instruction& instruction = context[index];
    if (instruction.is(ir::Op::OpStore) && editor.removed(index) &&
        ir::is_pointer_type(context, context.type_of(ir::Store(instruction).value())))
      return true;
    if (!ir::is_access_chain(instruction.opcode) || editor.removed(index)) continue;
    for (const ir::Operand& operand : instruction.operands) {
      const ir::Id value = editor.resolve(operand.id());
      if (value != operand.id() && ir::constant_value(context, value)) return true;
    }
  }
  return false;
}

ir::Module promote_in_rounds(const ir::Context& context, const Explainer& explainer, int rounds) {
  const std::vector<ir::Index> variables = invocation_variables(context);
  ir::Editor editor(context);
  transform::promote_variables(editor, variables);
  const bool is_last = rounds == 1 || !may_free_more(editor);
  for (const ir::Index variable : variables) {
    if (!explainer.wanted()) break;
    if (editor.removed(variable)) {
      explainer.say(context, "variable", context[variable].result, "promoted");
    } else if (is_last) {
      explainer.say(context, "variable", context[variable].result,
                    "kept: " + std::string(transform::why_not_promoted(context, variable)));
    }
  }
  return is_last ? editor.finish() : promote_in_rounds(ir::Context(editor.finish()), explainer, rounds - 1);
}

}  // namespace

Result<ir::Module> ssa_pass(const ir::Context& context, const Explainer& explainer) {
  return promote_in_rounds(context, explainer, kPromotionRounds);
}

}  // namespace spvshrink::opt
