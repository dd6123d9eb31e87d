#include "analysis/control/constructs.h"
#include "reduce/opportunity.h"
#include "transform/cfg/branches.h"

namespace spvshrink::reduce {

Opportunities find_construct_removals(const ir::Context& context) {
  const auto& constructs = context.get<analysis::Constructs>();
  Opportunities found;
  for (const ir::BlockId header : constructs.headers()) {
    const ir::BlockId merge = constructs.merge_block(header);
    const size_t gain = constructs.instruction_count(header) - context.block(header).all.size() + 1;
    // Variant 1, since a failure may be due to the body and need not mean that the branch is essential.
    found.push_back({key_of(context.terminator(header), 1), gain, [header, merge](Draft& draft) {
                       transform::branch_straight_to(draft, header, merge);
                       draft.repair_control_flow();
                     }});
  }
  return found;
}

}  // namespace spvshrink::reduce
