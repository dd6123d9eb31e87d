#pragma once

#include "ir/editor.h"
#include "transform/schedule/schedule_graph.h"

namespace spvshrink::transform {

using Schedule = std::vector<ScheduleGraph::Member>;

// Chooses a block's order by giving `ScheduleGraph::emit` its ranks. It sees a module's blocks in their order.
using SchedulePolicy = std::function<Result<Schedule>(const ScheduleGraph&)>;

// The order of the module, as far as the dependences allow.
SchedulePolicy source_policy();
// Any valid order. A seed gives the same one everywhere.
SchedulePolicy random_policy(uint64_t seed);
// The order with the lowest peak of live values among several, and the present one unless another is better.
SchedulePolicy pressure_policy(const ir::Context& context);
// An order that depends on what instructions do and how they are connected, and not on ids or the present order.
SchedulePolicy canonical_policy(const ir::Context& context);

// The block's peak of live values under this schedule.
uint32_t peak_under(const ir::Context& context, const ScheduleGraph& graph, const Schedule& schedule);

// Reorders the block, and gives each instruction its source line and scope. False if it is in this order already.
bool apply_schedule(ir::Editor& editor, const ScheduleGraph& graph, const Schedule& schedule);

}  // namespace spvshrink::transform
