#include "transform/loops/loop_shape.h"

#include <algorithm>

#include "analysis/loops/loop_dependence.h"

namespace spvshrink::transform {
namespace {

using ir::BlockId;
using ir::Op;

std::string_view obstacle_in_branches(const ir::Context& context, BlockId header, BlockId block) {
  const auto& cfg = context.get<analysis::Cfg>();
  const auto& constructs = context.get<analysis::Constructs>();
  const bool reachable = context.get<analysis::Dominators>().contains(block);
  const ir::Block& own = context.block(block);
  if (reachable && cfg.successors(block).empty()) return "it can return or end the invocation";
  if (!reachable && !(own.body().first == own.terminator && own.all.last() == own.terminator &&
                      !context[own.terminator].is(Op::OpReturnValue) && context[own.terminator].size() <= 1))
    return "it holds unreachable code";
  const auto is_inside = [&](BlockId other) { return constructs.contains(header, other); };
  for (const BlockId target : cfg.successors(block))
    if (!is_inside(target) && target != constructs.merge_block(header))
      return "it is left other than by its merge block";
  if (block != header && !std::ranges::all_of(cfg.predecessors(block), is_inside))
    return "unreachable code branches into it";
  return block < header ? "its header is not its first block" : "";
}

std::string_view obstacle_in_effects(analysis::Effects effects) {
  if (effects.barrier) return "it has a barrier, or another instruction that nothing may move across";
  if (effects.convergent) return "it has a subgroup operation or a derivative";
  return effects.is_volatile ? "it has a volatile access" : "";
}

}  // namespace

std::string_view obstacle_to_splitting(const ir::Context& context, BlockId header) {
  const auto& constructs = context.get<analysis::Constructs>();
  const analysis::Loop& loop = context.get<analysis::Loops>().at(header);
  if (loop.height > analysis::kDeepestLoopNest) return "the loops in it nest too deep";
  if (!loop.preheader.valid()) return "it is entered from several blocks";
  for (const BlockId block : constructs.blocks(header)) {
    if (const std::string_view found = obstacle_in_branches(context, header, block); !found.empty()) return found;
    for (const ir::Index index : context.block(block).body())
      if (const std::string_view found = obstacle_in_effects(context.get<analysis::Memory>().effects(index));
          !found.empty())
        return found;
  }
  const BlockId merge = constructs.merge_block(header);
  if (!context.get<analysis::Dominators>().contains(merge)) return "it never ends";
  for (const BlockId source : context.get<analysis::Cfg>().predecessors(merge))
    if (!constructs.contains(header, source)) return "its merge block is also entered from elsewhere";
  return {};
}

}  // namespace spvshrink::transform
