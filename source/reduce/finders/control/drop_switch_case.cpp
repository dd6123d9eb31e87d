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
  const ir::Instruction& old = context.terminator(header);
  ir::Operands operands{old.id(0), targets.contains(old.id(1)) ? context.merge_instruction(header).id(0) : old.id(1)};
  for (size_t first = 2, label = 2; label < old.size(); ++label) {
    if (!old.operands[label].is_id()) continue;
    for (; first <= label; ++first)
      if (!targets.contains(old.id(label))) operands.push_back(old.operands[first]);
  }
  draft.modify(context.block(header).terminator).operands = std::move(operands);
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
      const ir::Index label = context.block(target).all.first;
      found.push_back({key_of(context[label]), is_case ? context.block(target).all.size() : 0,
                       [label](Draft& draft) { draft.batch(drop_case_batch, label); }});
    }
  }
  return found;
}

}  // namespace spvshrink::reduce
