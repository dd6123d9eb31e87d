#include "reduce/draft.h"

#include <algorithm>

#include "analysis/constructs.h"
#include "transform/duplicates.h"
#include "transform/repair.h"

namespace spvshrink::reduce {
namespace {

// A substitution can put a negative constant where a computed index stood, which is invalid. The new index is zero.
ir::Module without_new_negative_indices(const ir::Context& before, ir::Module module) {
  std::unordered_set<ir::Id> negative;
  for (const ir::Instruction& constant : module.instructions) {
    if (!constant.is(ir::Op::OpConstant) || constant.word(constant.size() - 1) >> 31 == 0) continue;
    if (before.definition(constant.type).is(ir::Op::OpTypeInt)) negative.insert(constant.result);
  }
  std::vector<ir::Use> offenders;
  for (size_t index = 0; index < module.instructions.size() && !negative.empty(); ++index) {
    const ir::Instruction& chain = module.instructions[index];
    for (uint32_t operand = 1; ir::is_access_chain(chain.opcode) && operand < chain.size(); ++operand)
      if (negative.contains(chain.id(operand)) && before.definition(chain.result).id(operand) != chain.id(operand))
        offenders.push_back({ir::Index(index), operand});
  }
  if (offenders.empty()) return module;
  const ir::Context context(std::move(module));
  ir::Editor editor(context);
  for (const ir::Use& use : offenders)
    editor.modify(use.user).operands[use.operand] =
        editor.constant(context.type_of(context[use.user].id(use.operand)), 0);
  return editor.finish();
}

}  // namespace

void Draft::batch(BatchEdit edit, ir::Index subject) {
  auto found = std::find_if(batches_.begin(), batches_.end(), [&](const auto& known) { return known.first == edit; });
  if (found == batches_.end()) found = batches_.insert(found, {edit, {}});
  found->second.push_back(subject);
}

void Draft::set_hold(ir::Index index, Hold hold) {
  holds_.resize(context().module().next_serial);
  holds_[context()[index].serial] = hold;
}

ir::Module Draft::build() {
  for (const auto& [edit, subjects] : batches_) edit(*this, subjects);
  ir::Module module = finish();
  if (needs_repair_) {
    module = transform::repair_control_flow(std::move(module), placeholders_, [&](const ir::Instruction& label) {
      const ir::BlockId block = context().block_labelled(label.result);
      return block.valid() && !context().get<analysis::Constructs>().in_structure(block) &&
             hold(label) != Hold::Released;
    });
  }
  if (merges_duplicates_) module = transform::without_duplicates(ir::Context(std::move(module)));
  for (const Step& step : steps_) module = step(ir::Context(std::move(module)));
  return without_new_negative_indices(context(), std::move(module));
}

}  // namespace spvshrink::reduce
