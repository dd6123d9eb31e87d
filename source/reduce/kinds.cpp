#include "reduce/kinds.h"

#include <unordered_map>

#include "ir/constants.h"
#include "support/hash.h"

namespace spvshrink::reduce {
namespace {

// Past this many variables of one type, or members of one composite, a further one is nothing new.
constexpr size_t kMostToldApart = 64;

}  // namespace

Kinds::Kinds(const ir::Context& context) : context_(context), stand_in_(context.globals().size()) {
  std::unordered_map<ir::Id, size_t> of_type;
  for (const ir::Index index : context.globals()) {
    const ir::Instruction& variable = context[index];
    if (ir::is_variable(variable.opcode))
      stand_in_[index] = ++of_type[variable.type] <= kMostToldApart ? variable.result : variable.type;
  }
}

uint64_t Kinds::kind(ir::Index index, bool with_constants) const {
  const ir::Instruction& instruction = context_[index];
  uint64_t kind = hash_combine(hash_combine(1, static_cast<uint32_t>(instruction.opcode)), ir::raw(instruction.type));
  if (ir::is_ext_inst(instruction.opcode)) kind = hash_combine(kind, ir::ExtInst(instruction).number());
  if (instruction.is(ir::Op::OpEntryPoint))
    return hash_combine(kind, static_cast<uint32_t>(ir::EntryPoint(instruction).model()));
  if (ir::describes_first_operand(instruction.opcode)) return kind;
  for (const ir::Operand& operand : instruction.operands) {
    const ir::Index definition = context_.index_of(operand.id());
    if (!context_.globals().contains(definition)) continue;
    if (stand_in_[definition] != ir::Id::None) kind = hash_combine(kind, ir::raw(stand_in_[definition]));
    if (!with_constants || !ir::is_constant(context_[definition].opcode)) continue;
    const bool is_far_index = ir::is_access_chain(instruction.opcode) &&
                              ir::constant_value(context_, operand.id()).value_or(0) >= kMostToldApart;
    if (!is_far_index) kind = hash_combine(kind, operand.word);
  }
  return kind;
}

}  // namespace spvshrink::reduce
