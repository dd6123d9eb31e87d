#include <set>

#include "analysis/control/constructs.h"
#include "reduce/opportunity.h"
#include "transform/cfg/branches.h"
#include "transform/idioms.h"

namespace spvshrink::reduce {
namespace {

using ir::Op;

// A subject is the branch of a block that holds nothing else.
void bypass_empty_blocks(Draft& draft, std::span<const ir::Index> branches) {
  const ir::Context& context = draft.context();
  std::set<ir::BlockId> empty;
  std::set<ir::BlockId> sources;
  for (const ir::Index branch : branches) {
    empty.insert(context.block_of(branch));
    for (const ir::BlockId from : context.get<analysis::Cfg>().predecessors(context.block_of(branch)))
      sources.insert(from);
  }
  for (const ir::BlockId from : sources)
    transform::redirect_branches(draft, from, [&](ir::BlockId target) {
      return empty.contains(target) ? context.block_labelled(ir::Branch(context.terminator(target)).target()) : target;
    });
  draft.repair_control_flow();
}

void offer_simpler_branches(const ir::Context& context, ir::BlockId block, Opportunities& found) {
  const ir::Index index = context.block(block).terminator;
  const auto offer = [&](uint32_t variant, uint8_t tier, ir::Instruction simpler) {
    found.push_back({key_of(context[index], variant), 1,
                     [index, simpler = std::move(simpler)](Draft& draft) {
                       if (!draft.claim(index)) return;
                       draft.replace(index, simpler);
                       draft.repair_control_flow();
                     },
                     tier});
  };
  if (context[index].is(Op::OpSwitch))
    for (const ir::BlockId target : context.get<analysis::Cfg>().successors(block))
      offer(ir::raw(context.block(target).label), 1, ir::make_branch(context.block(target).label));
  if (!context[index].is(Op::OpBranch)) return;
  const ir::FunctionId function = context.block(block).function;
  offer(0, 2, ir::statement(transform::returns_void(context, function) ? Op::OpReturn : Op::OpUnreachable));
  if (context.block(block).all.size() == 2 && block != context.function(function).blocks.first)
    found.push_back({key_of(context[index], 1), 2, [index](Draft& draft) { draft.batch(bypass_empty_blocks, index); }});
}

}  // namespace

// In a kernel a merge instruction is only a hint, and once a function has none, any edge may go.
Opportunities find_unstructured_branches(const ir::Context& context) {
  Opportunities found;
  if (transform::needs_structure(context)) return found;
  for (const ir::FunctionId function : context.functions()) {
    const size_t before = found.size();
    for (const ir::BlockId block : context.function(function).blocks)
      if (const ir::Index merge = context.block(block).merge; merge.valid()) found.push_back(removal(context, merge));
    if (found.size() > before) continue;
    for (const ir::BlockId block : context.function(function).blocks)
      if (context.get<analysis::Constructs>().in_structure(block)) offer_simpler_branches(context, block, found);
  }
  return found;
}

}  // namespace spvshrink::reduce
