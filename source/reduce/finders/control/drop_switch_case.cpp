#include <map>
#include <set>

#include "analysis/control/constructs.h"
#include "reduce/opportunity.h"
#include "transform/cfg/branches.h"

namespace spvshrink::reduce {
namespace {

// A subject is the label of a case. All values that lead there go, and the default then leads to the merge block.
void drop_cases(Draft& draft, ir::BlockId header, const std::set<ir::Id>& targets) {
  const ir::Context& context = draft.context();
  ir::Instruction& branch = draft.modify(context.block(header).terminator);
  transform::erase_case_values(branch, [&](ir::Id label) { return targets.contains(label); });
  if (targets.contains(ir::Switch(branch).default_target()))
    branch.operands[ir::Switch::default_target_at] = ir::Merge(context.merge_instruction(header)).merge_block();
}

void drop_case_batch(Draft& draft, std::span<const ir::Index> labels) {
  const ir::Context& context = draft.context();
  const auto& constructs = context.get<analysis::Constructs>();
  std::map<ir::BlockId, std::set<ir::Id>> by_switch;
  for (const ir::Index label : labels) {
    const ir::BlockId target = context.block_of(label);
    const ir::BlockId merged = constructs.merged_header(target);
    by_switch[merged.valid() ? merged : constructs.enclosing(target)].insert(context[label].result);
  }
  for (const auto& [header, targets] : by_switch) drop_cases(draft, header, targets);
  draft.repair_control_flow();
}

}  // namespace

Opportunities find_switch_cases(const ir::Context& context) {
  const auto& constructs = context.get<analysis::Constructs>();
  Opportunities found;
  for (const ir::BlockId header : constructs.headers()) {
    if (!context.terminator(header).is(ir::Op::OpSwitch)) continue;
    for (const ir::BlockId target : context.get<analysis::Cfg>().successors(header)) {
      const bool is_case = constructs.enclosing(target) == header && !constructs.merged_header(target).valid();
      if (is_case ? !transform::is_entered_plainly(context, header, target) : target != constructs.merge_block(header))
        continue;
      const ir::Range<ir::Index> all = context.block(target).all;
      found.push_back(batched(context, all.first, is_case ? all.size() : 0, drop_case_batch));
      if (is_case) found.back().takes = all;
    }
  }
  return found;
}

}  // namespace spvshrink::reduce
