#include "transform/negative_indices.h"

#include <unordered_set>

namespace spvshrink::transform {
namespace {

// SIZE_MAX for an instruction without indices. A pointer's own element number may be negative.
size_t first_index_operand(ir::Op opcode) {
  if (opcode == ir::Op::OpPtrAccessChain || opcode == ir::Op::OpInBoundsPtrAccessChain)
    return ir::AccessChain::base_at + 2;
  return ir::is_access_chain(opcode) ? ir::AccessChain::base_at + 1 : SIZE_MAX;
}

std::vector<ir::Use> new_negative_indices(const ir::Context& before, const ir::Module& module) {
  std::unordered_set<ir::Id> negative;
  std::vector<ir::Use> found;
  for (size_t index = 0; index < module.instructions.size(); ++index) {
    const ir::Instruction& instruction = module.instructions[index];
    if (instruction.is(ir::Op::OpConstant) && instruction.word(instruction.size() - 1) >> 31 != 0 &&
        before.definition(instruction.type).is(ir::Op::OpTypeInt))
      negative.insert(instruction.result);
    if (negative.empty()) continue;
    for (size_t operand = first_index_operand(instruction.opcode); operand < instruction.size(); ++operand) {
      const ir::Id id = instruction.id(operand);
      if (negative.contains(id) && before.definition(instruction.result).id(operand) != id)
        found.push_back({ir::Index(index), static_cast<uint32_t>(operand)});
    }
  }
  return found;
}

}  // namespace

ir::Module without_new_negative_indices(const ir::Context& before, ir::Module module, IndexCure cure) {
  const std::vector<ir::Use> offenders = new_negative_indices(before, module);
  if (offenders.empty()) return module;
  const ir::Context context(std::move(module));
  ir::Editor editor(context);
  for (const ir::Use& use : offenders) {
    const ir::Id constant = context[use.user].id(use.operand);
    const ir::Id type = context.type_of(constant);
    const ir::Id index = cure == IndexCure::Zero
                             ? editor.constant(type, 0)
                             : ir::Builder(editor, use.user).value(ir::Op::OpCopyObject, type, {constant});
    editor.modify(use.user).operands[use.operand] = index;
  }
  return editor.finish();
}

}  // namespace spvshrink::transform
