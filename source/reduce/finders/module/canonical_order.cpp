#include "reduce/opportunity.h"
#include "transform/schedule/schedule.h"

namespace spvshrink::reduce {
namespace {

ir::Module in_canonical_order(const ir::Context& context) {
  const transform::SchedulePolicy policy = transform::canonical_policy(context);
  ir::Editor editor(context);
  for (const ir::BlockId block : context.blocks()) {
    const transform::ScheduleGraph graph(context, block);
    if (const Result<transform::Schedule> schedule = policy(graph)) transform::apply_schedule(editor, graph, *schedule);
  }
  return editor.finish();
}

}  // namespace

// Makes like bugs give like files.
Opportunities find_canonical_order(const ir::Context& context) {
  return {{key_of(context[ir::Index()]), 0, [](Draft& draft) { draft.then(in_canonical_order); }}};
}

}  // namespace spvshrink::reduce
