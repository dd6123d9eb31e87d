#include <unordered_set>

#include "analysis/loops/loop_dependence.h"
#include "analysis/memory/liveness.h"
#include "opt/passes.h"
#include "support/text.h"
#include "transform/loops/split_loop.h"

namespace spvshrink::opt {
namespace {

using LoopLabels = std::unordered_set<ir::Id>;

Result<transform::LoopPartition> plan_split(const ir::Context& context, const analysis::Loop& loop,
                                            std::optional<uint32_t> pressure_limit) {
  if (pressure_limit && loop.height <= analysis::kDeepestLoopNest) {
    const uint32_t pressure = context.get<analysis::Liveness>().loop_pressure(loop.header);
    if (pressure <= *pressure_limit) return Error{"its register pressure is only " + std::to_string(pressure)};
  }
  return transform::partition_loop(context, loop.header);
}

// Works from the inside out. A loop around one that was just split has to wait for the next round, and is returned.
LoopLabels split_round(ir::Editor& editor, const LoopLabels& wanted, std::optional<uint32_t> pressure_limit,
                       const Explainer& explainer) {
  const ir::Context& context = editor.context();
  const std::vector<analysis::Loop>& loops = context.get<analysis::Loops>().all();
  LoopLabels waiting;
  std::vector<std::pair<ir::Id, std::string>> verdicts;
  for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
    const ir::Id label = context.block(loop->header).label;
    if (!wanted.contains(label)) continue;
    if (!waiting.contains(label)) {
      const Result<transform::LoopPartition> plan = plan_split(context, *loop, pressure_limit);
      verdicts.emplace_back(label, plan ? "split into " + std::to_string(plan->parts.size()) + " loops"
                                        : "kept: " + plan.error().message);
      if (!plan) continue;
      transform::split_loop(editor, *plan);
    }
    const ir::BlockId outer = context.get<analysis::Constructs>().enclosing_loop(loop->header);
    if (outer.valid()) waiting.insert(context.block(outer).label);
  }
  for (auto verdict = verdicts.rbegin(); verdict != verdicts.rend(); ++verdict)
    explainer.say(context, "loop", verdict->first, verdict->second);
  return waiting;
}

ir::Module split_all_loops(const ir::Context& input, std::optional<uint32_t> pressure_limit,
                           const Explainer& explainer) {
  LoopLabels wanted;
  for (const analysis::Loop& loop : input.get<analysis::Loops>().all()) wanted.insert(input.block(loop.header).label);
  std::unique_ptr<ir::Context> latest;
  while (true) {
    ir::Editor editor(latest ? *latest : input);
    wanted = split_round(editor, wanted, pressure_limit, explainer);
    if (wanted.empty()) return editor.finish();
    latest = std::make_unique<ir::Context>(editor.finish());
  }
}

}  // namespace

Result<PassRun> configure_split_loops(const PassValue& value) {
  const std::optional<uint32_t> pressure_limit = whole_number<uint32_t>(value.value_or(""));
  if (value && !pressure_limit) return Error{"expected a number of registers"};
  return PassRun([pressure_limit](const ir::Context& context, const Explainer& explainer) -> Result<ir::Module> {
    return split_all_loops(context, pressure_limit, explainer);
  });
}

}  // namespace spvshrink::opt
