#include "analysis/memory/local_variables.h"

#include <algorithm>

#include "ir/queries.h"

namespace spvshrink::analysis {
namespace {

using ir::Op;

bool is_only_loaded_and_stored(const ir::Context& context, ir::Index variable) {
  const ir::Id id = context[variable].result;
  const std::span<const ir::Use> uses = context.uses(id);
  const auto is_plain_access = [&](const ir::Use& use) {
    const ir::Instruction& user = context[use.user];
    const uint32_t mask = user.word(user.is(Op::OpLoad) ? 1 : 2);
    return (user.is(Op::OpLoad) || user.is(Op::OpStore)) && use.operand == 0 &&
           (mask & static_cast<uint32_t>(spv::MemoryAccessMask::Volatile)) == 0 &&
           context.function_of(use.user) == context.function_of(variable);
  };
  return std::all_of(uses.begin(), uses.end(),
                     [&](const ir::Use& use) { return is_plain_access(use) || ir::is_descriptive(context, use); }) &&
         ir::find_decoration(context, id, spv::Decoration::Volatile) == nullptr;
}

}  // namespace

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
        if (instruction.is(Op::OpVariable) && block == context.function(function).blocks.first)
          tracked_[index] = is_only_loaded_and_stored(context, index);
        if ((instruction.is(Op::OpLoad) || instruction.is(Op::OpStore)) && is_tracked(instruction.id(0)))
          (instruction.is(Op::OpLoad) ? loads : stores).emplace_back(context.index_of(instruction.id(0)), index);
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
  for (ir::BlockId loop = innermost_loop(constructs_, block);
       after.valid() && loop.valid() && !constructs_.contains(loop, before); loop = constructs_.enclosing_loop(loop))
    if (constructs_.contains(loop, after)) return {ir::Id::None, loop};
  if (!before.valid()) return {context_.definition(variable).id(1)};
  return {dominators_.dominates(before, block) ? context_[later[-1]].id(1) : ir::Id::None};
}

bool LocalVariables::enters_iterations(ir::Id variable, ir::BlockId loop) const {
  const std::span<const ir::Index> own_stores = within(stores(variable), loop);
  const std::span<const ir::Index> own_loads = within(loads(variable), loop);
  return std::any_of(own_loads.begin(), own_loads.end(), [&](ir::Index load) {
    return own_stores.empty() || rank(load) < rank(own_stores[0]) ||
           !dominators_.dominates(context_.block_of(own_stores[0]), context_.block_of(load));
  });
}

}  // namespace spvshrink::analysis
