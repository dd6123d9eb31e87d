// A demoted invocation runs on, so derivatives stay defined and every hazard still counts. But its stores have no
// effect, so each later hazard depends on when it was demoted, as it would on the condition of a discard.
#include "exec/definedness/interpreter.h"
#include "ir/queries.h"

namespace spvshrink::definedness {

using ir::Op;

const Cell* Interpreter::demotion(const Flow& flow) {
  if (flow.variables.size() <= kDemotionSlot) return nullptr;
  const Cell& when = flow.variables[kDemotionSlot]->cells.front();
  return when.history != 0 ? &when : nullptr;
}

bool Interpreter::run_helper_instruction(ir::Index index, Flow& flow) {
  const ir::Instruction& instruction = context_[index];
  if (instruction.is(Op::OpIsHelperInvocationEXT)) {
    set_unknown(index, summary(instruction));
    return true;
  }
  if (!instruction.is(Op::OpDemoteToHelperInvocation)) return false;
  writable(flow, kDemotionSlot).cells.front() = summary(instruction);
  // A helper's outputs go nowhere.
  for (const Global& global : program_.globals)
    if (global.is_only_stored)
      for (Cell& scalar : writable(flow, global.slot).cells) scalar.undefined = false;
  return true;
}

void Interpreter::allow_for_demotion(ir::Index index, const Flow& flow) {
  const Cell* when = demotion(flow);
  if (when == nullptr) return;
  const ir::Instruction& instruction = context_[index];
  // A helper may or may not take part.
  if (has(instruction.opcode, ir::Trait::Subgroup))
    suspect(Hazard::NotUnderstood, index, tagged(code(instruction.opcode)), flow);
  if (!instruction.is(Op::OpIsHelperInvocationEXT) && !ir::is_atomic(instruction.opcode)) return;
  for (Cell& result : values_[index].cells) {
    result.absorb(*when);
    result.undefined = result.undefined || ir::is_atomic(instruction.opcode);
  }
}

}  // namespace spvshrink::definedness
