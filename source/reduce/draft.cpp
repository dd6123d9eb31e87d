#include "reduce/draft.h"

#include <algorithm>

#include "analysis/control/constructs.h"
#include "transform/cfg/repair.h"
#include "transform/duplicates.h"
#include "transform/negative_indices.h"

namespace spvshrink::reduce {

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
  return transform::without_new_negative_indices(context(), std::move(module), transform::IndexCure::Zero);
}

}  // namespace spvshrink::reduce
