#include "transform/schedule/schedule_graph.h"

#include <algorithm>
#include <queue>
#include <unordered_map>

#include "analysis/memory/memory.h"
#include "ir/queries.h"
#include "ir/text.h"
#include "transform/source_position.h"

namespace spvshrink::transform {
namespace {

using Member = ScheduleGraph::Member;

constexpr Member kNoMember = ~Member{0};

ir::Range<ir::Index> movable_range(const ir::Context& context, const ir::Block& block) {
  ir::Range<ir::Index> range{block.body().first, block.end_of_code()};
  for (const ir::Index index : ir::Range<ir::Index>(range))
    if (context[index].is(ir::Op::OpPhi) || ir::is_variable(context[index].opcode)) range.first = index.next();
  return range;
}

}  // namespace

ScheduleGraph::ScheduleGraph(const ir::Context& context, ir::BlockId block)
    : context_(context), block_(block), range_(movable_range(context, context.block(block))) {
  for (const ir::Index index : range_)
    if (!SourcePosition().pass(context, context[index])) members_.push_back(index);
  Grouped<Member>::Pairs edges;
  for (Member member = 0; member < size(); ++member)
    for (const ir::Operand& operand : context[members_[member]].operands)
      if (const Member definition = member_defining(operand.id()); definition != size())
        edges.emplace_back(member, definition);
  add_ordering_edges(edges);
  predecessors_ = {size(), edges};
  for (auto& edge : edges) std::swap(edge.first, edge.second);
  successors_ = {size(), edges};
}

Member ScheduleGraph::member_defining(ir::Id id) const {
  const ir::Index index = context_.index_of(id);
  if (!range_.contains(index)) return static_cast<Member>(size());
  const auto found = std::lower_bound(members_.begin(), members_.end(), index);
  return static_cast<Member>((found != members_.end() && *found == index ? found : members_.end()) - members_.begin());
}

void ScheduleGraph::add_ordering_edges(Grouped<Member>::Pairs& edges) const {
  struct History {
    Member writer = kNoMember;
    std::vector<Member> readers;  // Since that write.
  };
  const analysis::Memory& memory = context_.get<analysis::Memory>();
  std::unordered_map<uint32_t, History> histories;
  Member last_barrier = kNoMember;
  Member last_observable = kNoMember;
  Member last_debug_note = kNoMember;
  for (Member member = 0; member < size(); ++member) {
    const auto after = [&](Member earlier) {
      if (earlier != kNoMember && earlier != member) edges.emplace_back(member, earlier);
    };
    const analysis::Effects effects = memory.effects(members_[member]);
    after(last_barrier);
    if (effects.barrier) {
      for (Member earlier = last_barrier == kNoMember ? 0 : last_barrier + 1; earlier < member; ++earlier)
        after(earlier);
      last_barrier = member;
    }
    if (effects.is_volatile || effects.atomic) after(std::exchange(last_observable, member));
    if (ir::is_debug_info(context_, context_[members_[member]])) after(std::exchange(last_debug_note, member));
    for (const analysis::Access& access : memory.accesses(members_[member])) {
      History& history = histories[access.location];
      after(history.writer);
      if (access.writes) {
        for (const Member reader : history.readers) after(reader);
        history = {member, {}};
      } else {
        history.readers.push_back(member);
      }
    }
  }
}

ScheduleGraph::Ranks ScheduleGraph::discover(const Ranks& root_order, const Ranks& visit_order) const {
  struct Step {
    Member member;
    bool leaving = false;
  };
  std::vector<Step> steps;
  const auto sort_new_steps = [&](size_t first, const Ranks& order) {
    const auto start = steps.begin() + static_cast<ptrdiff_t>(first);
    std::stable_sort(start, steps.end(), [&](Step a, Step b) { return order[a.member] < order[b.member]; });
    std::reverse(start, steps.end());
  };
  for (Member member = 0; member < size(); ++member)
    if (successors(member).empty()) steps.push_back({member});
  sort_new_steps(0, root_order);

  Ranks ranks(size());
  std::vector<bool> seen(size());
  for (uint64_t next_rank = 0; !steps.empty();) {
    const Step step = steps.back();
    steps.pop_back();
    if (step.leaving) ranks[step.member] = next_rank++;
    if (seen[step.member]) continue;
    seen[step.member] = true;
    steps.push_back({step.member, true});
    const size_t first = steps.size();
    for (const Member predecessor : predecessors(step.member))
      if (!seen[predecessor]) steps.push_back({predecessor});
    sort_new_steps(first, visit_order);
  }
  return ranks;
}

Result<std::vector<Member>> ScheduleGraph::emit(const Ranks& ranks, const Observer& observer) const {
  using Entry = std::pair<uint64_t, Member>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> ready;
  std::vector<uint32_t> waiting_for(size());
  for (Member member = 0; member < size(); ++member) {
    waiting_for[member] = static_cast<uint32_t>(predecessors(member).size());
    if (waiting_for[member] == 0) ready.emplace(ranks[member], member);
  }
  std::vector<Member> order;
  std::vector<Member> promoted;
  std::vector<bool> emitted(size());
  while (!ready.empty()) {
    const Member member = ready.top().second;
    ready.pop();
    if (emitted[member]) continue;
    emitted[member] = true;
    order.push_back(member);
    promoted.clear();
    if (observer) observer(member, promoted);
    for (const Member successor : successors(member))
      if (--waiting_for[successor] == 0) promoted.push_back(successor);
    for (const Member candidate : promoted)
      if (waiting_for[candidate] == 0) ready.emplace(ranks[candidate], candidate);
  }
  if (order.size() != size()) return describe_cycle(waiting_for);
  return order;
}

// Every member that still waits has a predecessor that does, so following those must come round.
Error ScheduleGraph::describe_cycle(const std::vector<uint32_t>& waiting_for) const {
  const auto waits = [&](Member member) { return waiting_for[member] != 0; };
  const auto next = [&](Member member) {
    return *std::find_if(predecessors(member).begin(), predecessors(member).end(), waits);
  };
  Member start = 0;
  while (!waits(start)) ++start;
  for (std::vector<bool> seen(size()); !seen[start]; start = next(start)) seen[start] = true;

  const auto name = [&](Member member) {
    const ir::Instruction& instruction = context_[members_[member]];
    const std::string opcode = ir::opcode_name(instruction.opcode);
    if (instruction.result != ir::Id::None) return ir::id_text(instruction.result) + " = " + opcode;
    const ir::Id subject = ir::Unary(instruction).operand();
    return subject == ir::Id::None ? opcode : opcode + " " + ir::id_text(subject);
  };
  std::string text = "block " + ir::id_text(context_.block(block_).label) + " has a cycle: " + name(start);
  for (Member member = next(start); member != start; member = next(member))
    text += " needs " + name(member) + ", which";
  return {text + " needs " + name(start)};
}

}  // namespace spvshrink::transform
