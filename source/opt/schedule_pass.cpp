
#include "analysis/memory/liveness.h"
#include "opt/passes.h"
#include "support/text.h"
#include "transform/schedule/schedule.h"

namespace spvshrink::opt {
namespace {

using PolicyMaker = std::function<transform::SchedulePolicy(const ir::Context&)>;

std::string schedule_verdict(const ir::Context& context, const transform::ScheduleGraph& graph,
                             const transform::Schedule& schedule, bool changed) {
  const std::string before = std::to_string(context.get<analysis::Liveness>().peak(graph.block()));
  if (!changed) return "kept: already in this order, peak of live values " + before;
  return "reordered: peak of live values " + before + " -> " +
         std::to_string(transform::peak_under(context, graph, schedule));
}

PassRun schedule_with(PolicyMaker make_policy) {
  return [make = std::move(make_policy)](const ir::Context& context, const Explainer& explainer) -> Result<ir::Module> {
    const transform::SchedulePolicy policy = make(context);
    ir::Editor editor(context);
    for (const ir::BlockId block : context.blocks()) {
      const transform::ScheduleGraph graph(context, block);
      const Result<transform::Schedule> schedule = policy(graph);
      if (!schedule) return schedule.error();
      const bool changed = transform::apply_schedule(editor, graph, *schedule);
      if (explainer.wanted() && graph.size() > 1)
        explainer.say(context, "block", context.block(block).label,
                      schedule_verdict(context, graph, *schedule, changed));
    }
    return editor.finish();
  };
}

}  // namespace

Result<PassRun> configure_schedule_pass(const PassValue& value) {
  constexpr std::string_view kRandom = "random:";
  const std::string order = value.value_or("");
  if (order == "pressure") return schedule_with(transform::pressure_policy);
  if (order == "canonical") return schedule_with(transform::canonical_policy);
  if (order == "source") return schedule_with([](const ir::Context&) { return transform::source_policy(); });
  if (order.starts_with(kRandom)) {
    if (const auto seed = whole_number<uint64_t>(order.substr(kRandom.size())))
      return schedule_with([seed](const ir::Context&) { return transform::random_policy(*seed); });
  }
  return Error{"expected pressure, source, canonical or random:SEED, where SEED is a whole number"};
}

}  // namespace spvshrink::opt
