#include <unordered_set>

#include "reduce/opportunity.h"
#include "transform/cfg/branches.h"

namespace spvshrink::reduce {
namespace {

// Dropped values are first only marked by a missing label, so that the places of the others stay put.
void erase_marked_values(Draft& draft, std::span<const ir::Index> switches) {
  for (const ir::Index index : switches)
    transform::erase_case_values(draft.modify(index), [](ir::Id label) { return label == ir::Id::None; });
}

}  // namespace

// Only values whose target is reached another way too, so no edge goes and nothing needs repair.
Opportunities find_switch_values(const ir::Context& context) {
  Opportunities found;
  for (const ir::BlockId block : context.blocks()) {
    const ir::Index index = context.block(block).terminator;
    const ir::Instruction& branch = context[index];
    if (!branch.is(ir::Op::OpSwitch)) continue;
    std::unordered_set<ir::Id> targets{ir::Switch(branch).default_target()};
    for (uint32_t label = ir::Switch::default_target_at + 1; label < branch.size(); ++label) {
      if (!branch.operands[label].is_id() || targets.insert(branch.id(label)).second) continue;
      found.push_back({key_of(branch, label), 0, [index, label](Draft& draft) {
                         draft.modify(index).operands[label] = ir::Id::None;
                         if (draft.claim(index)) draft.batch(erase_marked_values, index);
                       }});
    }
  }
  return found;
}

}  // namespace spvshrink::reduce
