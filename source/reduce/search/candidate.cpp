#include "reduce/search/candidate.h"

#include <memory>

#include "transform/cfg/merge_blocks.h"
#include "transform/sweep.h"

namespace spvshrink::reduce {
namespace {

// By serial, what the clean-up could take even with no edit: unused instructions, and labels of mergeable blocks.
class LooseEnds {
 public:
  explicit LooseEnds(const ir::Context& context) : loose_(context.module().next_serial) {
    for (const ir::Index index : context.instructions())
      loose_[context[index].serial] = transform::is_unused(context, index);
    for (const ir::BlockId block : context.blocks()) {
      const ir::BlockId next = transform::mergeable_successor(context, block, transform::Reconvergence::Ignore);
      if (next.valid()) loose_[context[context.block(next).all.first].serial] = true;
    }
  }

  bool contains(uint32_t serial) const { return serial < loose_.size() && loose_[serial]; }

 private:
  std::vector<bool> loose_;
};

}  // namespace

ir::Module build_candidate(Draft& draft, Sweep sweep, const std::function<bool(uint32_t)>& is_protected) {
  auto context = std::make_unique<ir::Context>(draft.build());
  const auto& loose = draft.context().get<LooseEnds>();
  const auto keep = [&](ir::Index index) {
    const ir::Instruction& instruction = (*context)[index];
    const Draft::Hold hold = draft.hold(instruction);
    if (hold == Draft::Hold::Released) return transform::Keep::No;
    if (hold == Draft::Hold::Pinned || is_protected(instruction.serial)) return transform::Keep::Always;
    const bool is_old = instruction.serial < draft.context().module().next_serial;
    const bool stays = sweep == Sweep::OnlyNew ? is_old : loose.contains(instruction.serial);
    return stays ? transform::Keep::WithFunction : transform::Keep::No;
  };

  ir::Editor merger(*context);
  transform::merge_blocks(merger, transform::Reconvergence::Ignore, [&](ir::BlockId block) {
    return keep(context->block(block).all.first) == transform::Keep::No;
  });
  if (merger.changed()) context = std::make_unique<ir::Context>(merger.finish());

  ir::Editor sweeper(*context);
  transform::sweep(sweeper, keep);
  return sweeper.changed() ? sweeper.finish() : std::move(*context).release();
}

}  // namespace spvshrink::reduce
