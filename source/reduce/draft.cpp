#include "reduce/draft.h"

#include <algorithm>
#include <cassert>

#include "analysis/control/constructs.h"
#include "transform/cfg/repair.h"
#include "transform/debug_references.h"
#include "transform/duplicates.h"
#include "transform/negative_indices.h"

namespace spvshrink::reduce {
namespace {

// The search, the holds and the clean-up all know an instruction by its serial.
[[maybe_unused]] bool has_distinct_serials(const ir::Module& module) {
  std::vector<uint8_t> seen(module.next_serial);
  return std::ranges::all_of(module.instructions, [&](const ir::Instruction& instruction) {
    return instruction.serial < seen.size() && seen[instruction.serial]++ == 0;
  });
}

}  // namespace

void Draft::batch(BatchEdit edit, ir::Index subject) {
  assert(!is_built_ && "a batch edit cannot start another");
  auto found = std::find_if(batches_.begin(), batches_.end(), [&](const auto& known) { return known.first == edit; });
  if (found == batches_.end()) found = batches_.insert(found, {edit, {}});
  found->second.push_back(subject);
}

void Draft::set_hold(ir::Index index, Hold hold) {
  holds_.resize(context().module().next_serial);
  holds_[context()[index].serial] = hold;
}

ir::Module Draft::build() {
  assert(!is_built_ && "batch edits run once");
  is_built_ = true;
  for (const auto& [edit, subjects] : batches_) edit(*this, subjects);
  ir::Module module = finish();
  if (needs_repair_) {
    module = transform::repair_control_flow(std::move(module), placeholders_, [&](const ir::Instruction& label) {
      const ir::BlockId block = context().block_labelled(label.result);
      return block.valid() && !context().get<analysis::Constructs>().in_structure(block) &&
             hold(label) != Hold::Released;
    });
  }
  if (merges_duplicates_) {
    const ir::Context edited(std::move(module));
    ir::Editor merger(edited);
    transform::merge_duplicates(merger, [](ir::Index) { return true; });
    module = merger.finish();
  }
  module = transform::without_stray_declares(context(), std::move(module));
  for (const Step& step : steps_) module = step(ir::Context(std::move(module)));
  assert(has_distinct_serials(module));
  return transform::without_new_negative_indices(context(), std::move(module), transform::IndexCure::Zero);
}

}  // namespace spvshrink::reduce
