#include "analysis/memory/local_variables.h"

#include <algorithm>

#include "analysis/memory/variable_accesses.h"

namespace spvshrink::analysis {

using ir::Op;

LocalVariables::LocalVariables(const ir::Context& context)
    : context_(context),
      constructs_(context.get<Constructs>()),
      dominators_(context.get<Dominators>()),
      tracked_(context.size()) {
  Grouped<ir::Index>::Pairs loads;
  Grouped<ir::Index>::Pairs stores;
  for (const ir::FunctionId function : context.functions()) {
    for (const ir::BlockId block : constructs_.order(function)) {
      for (const ir::Index index : context.block(block).body()) {
        const ir::Instruction& instruction = context[index];
        if (instruction.is(Op::OpVariable) && block == context.function(function).blocks.first) {
          const VariableAccesses found = find_variable_accesses(context, index);
          tracked_[index] = found.obstacle.empty() && found.helpers.empty();
        }
        const ir::Id pointer = ir::MemoryAccess(instruction).pointer();
        if ((instruction.is(Op::OpLoad) || instruction.is(Op::OpStore)) && is_tracked(pointer))
          (instruction.is(Op::OpLoad) ? loads : stores).emplace_back(context.index_of(pointer), index);
      }
    }
  }
  loads_ = {context.size(), loads};
  stores_ = {context.size(), stores};
}

bool LocalVariables::is_tracked(ir::Id variable) const {
  return context_.index_of(variable).valid() && tracked_[context_.index_of(variable)];
}

std::pair<uint32_t, uint32_t> LocalVariables::rank(ir::Index index) const {
  return {constructs_.position(context_.block_of(index)), index};
}

std::span<const ir::Index> LocalVariables::within(std::span<const ir::Index> accesses, ir::BlockId header) const {
  const auto first = std::partition_point(accesses.begin(), accesses.end(), [&](ir::Index access) {
    return rank(access).first < constructs_.position(header);
  });
  return {first, std::partition_point(first, accesses.end(), [&](ir::Index access) {
            return constructs_.contains(header, context_.block_of(access));
          })};
}

// Only back edges lead against the structured order. So unless a loop brings a later store round, the last store
// before `place` decides, provided that no path avoids it.
LocalVariables::Source LocalVariables::source(ir::Id variable, ir::Index place) const {
  const std::span<const ir::Index> all = stores(variable);
  const auto later =
      std::partition_point(all.begin(), all.end(), [&](ir::Index store) { return rank(store) < rank(place); });
  const ir::BlockId before = later == all.begin() ? ir::BlockId() : context_.block_of(later[-1]);
  const ir::BlockId after = later == all.end() ? ir::BlockId() : context_.block_of(*later);
  const ir::BlockId block = context_.block_of(place);
  for (ir::BlockId loop = constructs_.innermost_loop(block);
       after.valid() && loop.valid() && !constructs_.contains(loop, before); loop = constructs_.enclosing_loop(loop))
    if (constructs_.contains(loop, after)) return {ir::Id::None, loop};
  if (!before.valid()) return {ir::Variable(context_.definition(variable)).initializer()};
  return {dominators_.dominates(before, block) ? ir::Store(context_[later[-1]]).value() : ir::Id::None};
}

bool LocalVariables::enters_iterations(ir::Id variable, ir::BlockId loop) const {
  const std::span<const ir::Index> own_stores = within(stores(variable), loop);
  return std::ranges::any_of(within(loads(variable), loop), [&](ir::Index load) {
    return own_stores.empty() || rank(load) < rank(own_stores[0]) ||
           !dominators_.dominates(context_.block_of(own_stores[0]), context_.block_of(load));
  });
}

}  // namespace spvshrink::analysis
