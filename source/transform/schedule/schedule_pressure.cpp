#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "analysis/memory/liveness.h"
#include "ir/queries.h"
#include "transform/schedule/schedule.h"

namespace spvshrink::transform {
namespace {

using Member = ScheduleGraph::Member;
using Ranks = ScheduleGraph::Ranks;

// The values whose last use is among a block's members, numbered from 0.
struct DyingValues {
  Grouped<Member> users;
  Grouped<uint32_t> used_by;
};

DyingValues find_dying_values(const ir::Context& context, const ScheduleGraph& graph) {
  const analysis::Liveness& liveness = context.get<analysis::Liveness>();
  const ir::Id condition = ir::BranchConditional(context.terminator(graph.block())).condition();
  std::unordered_map<ir::Id, uint32_t> numbers;
  std::vector<Member> last_user;
  Grouped<Member>::Pairs pairs;
  for (Member member = 0; member < graph.size(); ++member) {
    const ir::Instruction& instruction = context[graph.instruction(member)];
    if (ir::is_debug_info(context, instruction)) continue;
    for (const ir::Operand& operand : instruction.operands) {
      const ir::Id value = operand.id();
      if (!liveness.is_value(value) || value == condition || liveness.is_live_out(value, graph.block())) continue;
      const auto [entry, is_new] = numbers.try_emplace(value, static_cast<uint32_t>(numbers.size()));
      if (is_new) last_user.push_back(member);
      if (is_new || std::exchange(last_user[entry->second], member) != member)
        pairs.emplace_back(entry->second, member);
    }
  }
  DyingValues dying{{numbers.size(), pairs}, {}};
  for (auto& pair : pairs) std::swap(pair.first, pair.second);
  dying.used_by = {graph.size(), pairs};
  return dying;
}

// Follows `ranks`, except that what frees a register for its own result goes as soon as it is ready.
Result<Schedule> emit_freeing_first(const ir::Context& context, const ScheduleGraph& graph, const DyingValues& dying,
                                    Ranks ranks) {
  constexpr uint64_t kLater = uint64_t{1} << 63;
  const analysis::Liveness& liveness = context.get<analysis::Liveness>();
  for (Member member = 0; member < graph.size(); ++member)
    if (liveness.is_value(context[graph.instruction(member)].result)) ranks[member] |= kLater;
  std::vector<size_t> users_left(dying.users.keys());
  std::vector<bool> emitted(graph.size());
  for (uint32_t value = 0; value < users_left.size(); ++value) {
    users_left[value] = dying.users[value].size();
    if (users_left[value] == 1) ranks[dying.users[value][0]] &= ~kLater;
  }
  return graph.emit(ranks, [&](Member member, std::vector<Member>& promoted) {
    emitted[member] = true;
    for (const uint32_t value : dying.used_by[member]) {
      if (--users_left[value] != 1) continue;
      promoted.push_back(*std::ranges::find_if(dying.users[value], [&](Member user) { return !emitted[user]; }));
      ranks[promoted.back()] &= ~kLater;
    }
  });
}

// Sethi and Ullman's rule: of two operands, compute the one that needs more registers first.
Ranks neediest_first(const ScheduleGraph& graph) {
  Ranks needs(graph.size());
  std::vector<uint64_t> operands;
  for (Member member = 0; member < graph.size(); ++member) {
    operands.clear();
    for (const Member predecessor : graph.predecessors(member)) operands.push_back(needs[predecessor]);
    std::sort(operands.begin(), operands.end(), std::greater<>());
    needs[member] = 1;
    for (size_t held = 0; held < operands.size(); ++held)
      needs[member] = std::max(needs[member], operands[held] + held);
  }
  for (uint64_t& need : needs) need = ~need;
  return needs;
}

// What only side effects wait for goes before results that stay live to the end.
Ranks live_results_last(const ir::Context& context, const ScheduleGraph& graph) {
  Ranks ranks(graph.size());
  for (Member member = 0; member < graph.size(); ++member)
    ranks[member] = context.get<analysis::Liveness>().is_value(context[graph.instruction(member)].result) ? 1 : 0;
  return ranks;
}

Result<Schedule> lowest_pressure(const ir::Context& context, const ScheduleGraph& graph) {
  Ranks present(graph.size());
  std::iota(present.begin(), present.end(), 0);
  Result<Schedule> best = graph.emit(present);
  if (!best || graph.size() < 2) return best;
  uint32_t lowest = peak_under(context, graph, *best);

  const DyingValues dying = find_dying_values(context, graph);
  const Ranks needs = neediest_first(graph);
  const Ranks effects_first = live_results_last(context, graph);
  for (const Ranks& ranks : {present, graph.discover(effects_first, present), graph.discover(effects_first, needs),
                             graph.discover(needs, needs)}) {
    Result<Schedule> candidate = emit_freeing_first(context, graph, dying, ranks);
    const uint32_t peak = peak_under(context, graph, *candidate);
    if (peak >= lowest) continue;
    lowest = peak;
    best = std::move(candidate);
  }
  return best;
}

}  // namespace

SchedulePolicy pressure_policy(const ir::Context& context) {
  return [&context](const ScheduleGraph& graph) { return lowest_pressure(context, graph); };
}

}  // namespace spvshrink::transform
