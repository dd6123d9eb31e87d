#include <unordered_set>

#include "analysis/control/constructs.h"
#include "analysis/dependence/dependency_graph.h"
#include "reduce/opportunity.h"
#include "support/hash.h"
#include "transform/cfg/merge_blocks.h"
#include "transform/cfg/slice.h"
#include "transform/sweep.h"

namespace spvshrink::reduce {
namespace {

using ir::Index;
using ir::Op;

// A label stands for its block's right to be separate or unreachable.
bool is_optional_block(const ir::Context& context, ir::BlockId block) {
  if (!context.get<analysis::Constructs>().in_structure(block)) return true;
  const std::span<const ir::BlockId> from = context.get<analysis::Cfg>().predecessors(block);
  return from.size() == 1 &&
         transform::mergeable_successor(context, from[0], transform::Reconvergence::Ignore) == block;
}

bool is_slice_unit(const ir::Context& context, Index index) {
  const Op opcode = context[index].opcode;
  const ir::BlockId block = context.block_of(index);
  if (!block.valid())
    return opcode == Op::OpName || opcode == Op::OpMemberName || opcode == Op::OpSourceExtension ||
           (opcode == Op::OpSource && !context[index.next()].is(Op::OpSourceContinued)) ||
           transform::is_unused(context, index);
  if (opcode == Op::OpLabel) return is_optional_block(context, block);
  if (ir::is_branch(opcode)) return context.get<analysis::Constructs>().is_header(block);
  return !ir::is_merge(opcode) && !(ir::is_terminator(opcode) && has(opcode, ir::Trait::Structure));
}

// What a slice chooses among. The rest of the module is there only as long as a chosen unit needs it.
struct SliceUnits {
  explicit SliceUnits(const ir::Context& context) : flags(context.size()) {
    for (const Index index : context.instructions()) flags[index] = is_slice_unit(context, index);
  }

  std::vector<bool> flags;
};

// Gives up the dropped units, pins the others, and returns those.
std::vector<bool> choose_units(Draft& draft, std::span<const Index> dropped) {
  const ir::Context& context = draft.context();
  std::vector<bool> kept = context.get<SliceUnits>().flags;
  for (const Index index : dropped) {
    kept[index] = false;
    draft.release(index);
    if (context.globals().contains(index) && context[index].result == ir::Id::None) draft.remove(index);
  }
  for (const Index index : context.code())
    if (kept[index]) draft.pin(index);
  draft.repair_control_flow();
  return kept;
}

void cut_slice(Draft& draft, std::span<const Index> dropped) {
  transform::keep_only(draft, choose_units(draft, dropped), draft.placeholders());
}

void true_slice(Draft& draft, std::span<const Index> dropped) {
  const ir::Context& context = draft.context();
  std::vector<bool> kept = choose_units(draft, dropped);
  std::vector<Index> roots;
  for (const Index index : context.code())
    if (kept[index]) roots.push_back(index);
  const std::vector<bool> needed = analysis::needed_instructions(context, roots);
  for (const Index index : context.code()) kept[index] = kept[index] || needed[index];
  transform::keep_only(draft, std::move(kept), draft.placeholders());
}

// The operation, its type, and the global variables that it works on.
uint64_t kind_of_unit(const ir::Context& context, const ir::Instruction& unit) {
  uint64_t kind = hash_combine(static_cast<uint32_t>(unit.opcode), ir::raw(unit.type));
  if (ir::is_ext_inst(unit.opcode)) kind = hash_combine(kind, ir::ExtInst(unit).number());
  if (ir::describes_first_operand(unit.opcode)) return kind;
  for (const ir::Operand& operand : unit.operands) {
    const Index definition = context.index_of(operand.id());
    if (context.globals().contains(definition) && ir::is_variable(context[definition].opcode))
      kind = hash_combine(kind, operand.word);
  }
  return kind;
}

}  // namespace

// Many failures hinge on a kind of instruction and not on a particular one, so the first batch drops all but the first
// of each kind. If it passes, no large module is ever built or tested again.
Opportunities find_cut_slices(const ir::Context& context) {
  Opportunities found;
  std::unordered_set<uint64_t> kinds;
  for (const Index index : context.instructions()) {
    if (!context.get<SliceUnits>().flags[index]) continue;
    const bool is_first = kinds.insert(kind_of_unit(context, context[index])).second;
    found.push_back(batched(context, index, 1, cut_slice, is_first ? 1 : 0));
  }
  return found;
}

Opportunities find_true_slices(const ir::Context& context) {
  Opportunities found;
  for (const Index index : context.instructions())
    if (context.get<SliceUnits>().flags[index]) found.push_back(batched(context, index, 1, true_slice));
  return found;
}

}  // namespace spvshrink::reduce
