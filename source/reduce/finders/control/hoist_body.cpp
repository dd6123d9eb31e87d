#include "analysis/control/constructs.h"
#include "reduce/opportunity.h"
#include "transform/cfg/branches.h"

namespace spvshrink::reduce {
namespace {

void hoist_bodies(Draft& draft, std::span<const ir::Index> branches) {
  std::vector<ir::BlockId> headers;
  for (const ir::Index branch : branches) headers.push_back(draft.context().block_of(branch));
  transform::dissolve_constructs(draft, headers);
  draft.repair_control_flow();
}

}  // namespace

Opportunities find_bodies_to_hoist(const ir::Context& context) {
  const auto& constructs = context.get<analysis::Constructs>();
  Opportunities found;
  for (const ir::BlockId header : constructs.headers())
    found.push_back(
        batched(context, context.block(header).terminator, constructs.is_loop(header) ? 9 : 5, hoist_bodies));
  return found;
}

}  // namespace spvshrink::reduce
