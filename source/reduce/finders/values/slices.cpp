#include <unordered_set>

#include "analysis/control/call_graph.h"
#include "analysis/control/constructs.h"
#include "analysis/dependence/dependency_graph.h"
#include "reduce/finders/entry_points.h"
#include "reduce/kinds.h"
#include "reduce/opportunity.h"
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
  if (opcode == Op::OpEntryPoint) return context.entry_points().size() > 1;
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

// A dropped entry point stays while it is the way to a unit that is kept.
void drop_idle_entry_points(Draft& draft, const std::vector<bool>& kept) {
  const ir::Context& context = draft.context();
  if (context.entry_points().size() < 2) return;
  const auto& calls = context.get<analysis::CallGraph>();
  std::vector<bool> is_busy(context.functions().size());
  for (const Index index : context.code()) {
    if (!kept[index]) continue;
    for (ir::FunctionId on_way = context.function_of(index); on_way.valid() && !is_busy[on_way];
         on_way = context.function_of(calls.shortest_call_to(on_way)))
      is_busy[on_way] = true;
  }
  std::vector<Index> idle;
  for (const Index entry : context.entry_points()) {
    const ir::FunctionId function = context.function_named(ir::EntryPoint(context[entry]).function());
    if (!kept[entry] && !(function.valid() && is_busy[function])) idle.push_back(entry);
  }
  if (!idle.empty()) remove_entry_points(draft, idle);
}

// Gives up the dropped units, pins the others, and returns those.
std::vector<bool> choose_units(Draft& draft, std::span<const Index> dropped) {
  const ir::Context& context = draft.context();
  std::vector<bool> kept = context.get<SliceUnits>().flags;
  for (const Index index : dropped) {
    kept[index] = false;
    draft.release(index);
    if (context.globals().contains(index) && context[index].result == ir::Id::None &&
        !context[index].is(Op::OpEntryPoint))
      draft.remove(index);
  }
  drop_idle_entry_points(draft, kept);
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

}  // namespace

// The first unit of each coarse kind is in tier 2, the first of each further fine kind in tier 1, and repeats in tier
// 0.
Opportunities find_cut_slices(const ir::Context& context) {
  const std::vector<bool>& is_unit = context.get<SliceUnits>().flags;
  const auto& kinds = context.get<Kinds>();
  Opportunities found;
  std::unordered_set<uint64_t> coarse_kinds;
  std::unordered_set<uint64_t> fine_kinds;
  for (const Index index : context.instructions()) {
    if (!is_unit[index]) continue;
    uint8_t tier = 0;
    if (fine_kinds.insert(kinds.fine(index)).second) tier = coarse_kinds.insert(kinds.coarse(index)).second ? 2 : 1;
    found.push_back(batched(context, index, 1, cut_slice, tier));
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
