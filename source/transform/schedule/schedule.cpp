#include "transform/schedule/schedule.h"

#include <algorithm>

#include "analysis/memory/liveness.h"
#include "support/hash.h"
#include "transform/source_position.h"

namespace spvshrink::transform {

SchedulePolicy source_policy() {
  return [](const ScheduleGraph& graph) { return graph.emit(ScheduleGraph::Ranks(graph.size())); };
}

SchedulePolicy random_policy(uint64_t seed) {
  return [seed = hash_combine(1, seed)](const ScheduleGraph& graph) {
    ScheduleGraph::Ranks ranks(graph.size());
    for (ScheduleGraph::Member member = 0; member < graph.size(); ++member)
      ranks[member] = hash_combine(seed, graph.instruction(member));
    return graph.emit(ranks);
  };
}

uint32_t peak_under(const ir::Context& context, const ScheduleGraph& graph, const Schedule& schedule) {
  std::vector<ir::Index> order;
  for (const ScheduleGraph::Member member : schedule) order.push_back(graph.instruction(member));
  for (const ir::Index index : ir::Range<ir::Index>{graph.range().limit, context.block(graph.block()).all.limit})
    order.push_back(index);
  return context.get<analysis::Liveness>().peak(graph.block(), order);
}

bool apply_schedule(ir::Editor& editor, const ScheduleGraph& graph, const Schedule& schedule) {
  if (std::is_sorted(schedule.begin(), schedule.end())) return false;
  const ir::Context& context = editor.context();
  const ir::Range<ir::Index> range = graph.range();
  SourcePosition last;
  for (const ir::Index index : ir::Range<ir::Index>{context.block(graph.block()).all.first, range.first})
    last.pass(context, context[index]);

  std::vector<SourcePosition> positions;
  SourcePosition position = last;
  for (const ir::Index index : range) {
    position.pass(context, context[index]);
    if (positions.size() < graph.size() && graph.instruction(static_cast<uint32_t>(positions.size())) == index) {
      positions.push_back(position);
    } else {
      editor.remove(index);
    }
  }
  for (const ScheduleGraph::Member member : schedule) {
    positions[member].restore(editor, range.limit, last);
    last = positions[member];
    editor.move_before(range.limit, graph.instruction(member));
  }
  position.restore(editor, range.limit, last);
  return true;
}

}  // namespace spvshrink::transform
