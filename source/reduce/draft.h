#pragma once

#include <functional>
#include <unordered_set>

#include "ir/editor.h"
#include "transform/placeholder.h"

namespace spvshrink::reduce {

// A transform that takes all of a batch's subjects at once, each given as an id or a position in the editor's context.
class Draft;
using BatchEdit = void (*)(Draft& draft, std::span<const ir::Index> subjects);

// A candidate in the making: an editor, plus the clean-up that its edits call for.
class Draft : public ir::Editor {
 public:
  Draft(const ir::Context& context, transform::Placeholder placeholders)
      : ir::Editor(context), placeholders_(placeholders) {}

  transform::Placeholder placeholders() const { return placeholders_; }
  ir::Id placeholder(ir::Id type) { return transform::placeholder(*this, type, placeholders_); }

  // True for the first caller only. Opportunities that exclude each other claim the same instruction.
  bool claim(ir::Index index) { return claimed_.insert(index).second; }

  // Calls `edit` once, after all opportunities, with every subject that was given for it.
  void batch(BatchEdit edit, ir::Index subject);

  // Says that branches changed, so blocks, phis and uses need repair. With `Blocks::Merge`, straight runs of blocks are
  // joined afterwards.
  enum class Blocks : uint8_t { Keep, Merge };
  void repair_control_flow(Blocks blocks = Blocks::Keep);

  // Runs a whole-module step on the edited and repaired module, before the sweep.
  using Step = std::function<ir::Module(const ir::Context&)>;
  void then(Step step) { steps_.push_back(std::move(step)); }

  // Protects an instruction from the sweep, even if it is left unused.
  void pin(ir::Index index) { pinned_.insert(context()[index].serial); }
  const std::unordered_set<uint32_t>& pinned_serials() const { return pinned_; }

  // The edited and repaired module, not yet swept.
  ir::Module build();

 private:
  transform::Placeholder placeholders_;
  std::unordered_set<uint32_t> claimed_;
  std::unordered_set<uint32_t> pinned_;
  std::vector<std::pair<BatchEdit, std::vector<ir::Index>>> batches_;
  std::vector<Step> steps_;
  bool needs_repair_ = false;
  bool merges_blocks_ = false;
};

}  // namespace spvshrink::reduce
