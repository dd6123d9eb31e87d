#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <unordered_set>

#include "ir/editor.h"
#include "transform/placeholder.h"

namespace spvshrink::reduce {

// Runs spirv-opt passes, given as flags. An error, such as a crash, just means that the move is not available.
// `stop` is requested when the reduction is stopped or out of time.
using StockPasses = std::function<Result<ir::Words>(ir::WordSpan words, const std::vector<std::string>& flags,
                                                    const std::stop_token& stop)>;

// An edit that takes all of a batch's subjects at once.
class Draft;
using BatchEdit = void (*)(Draft& draft, std::span<const ir::Index> subjects);

// A candidate in the making: an editor, plus the clean-up that its edits call for.
class Draft : public ir::Editor {
 public:
  Draft(const ir::Context& context, transform::Placeholder placeholders, StockPasses stock_passes = nullptr,
        std::stop_token stop = {})
      : ir::Editor(context),
        placeholders_(placeholders),
        stock_passes_(std::move(stock_passes)),
        stop_(std::move(stop)) {}

  transform::Placeholder placeholders() const { return placeholders_; }
  ir::Id placeholder(ir::Id type) { return transform::placeholder(*this, type, placeholders_); }
  const StockPasses& stock_passes() const { return stock_passes_; }
  const std::stop_token& stop() const { return stop_; }

  // True for the first caller only. Opportunities that exclude each other claim the same instruction.
  bool claim(ir::Index index) { return claimed_.insert(index).second; }

  // Calls `edit` once, after all opportunities, with every subject that was given for it.
  void batch(BatchEdit edit, ir::Index subject);

  // Says that branches changed, so blocks, phis and uses need repair.
  void repair_control_flow() { needs_repair_ = true; }

  // Runs a further edit on the edited and repaired module, before the sweep.
  using Step = std::function<ir::Module(const ir::Context&)>;
  void then(Step step) { steps_.push_back(std::move(step)); }

  // Says that types or constants may have become equal, so duplicates need merging.
  void merge_duplicates() { merges_duplicates_ = true; }

  // The clean-up takes only what the edits leave unused, unreachable or mergeable, since what already was may be the
  // bug. `pin` protects an instruction even so, and `release` gives up one that already was.
  enum class Hold : uint8_t { Default, Pinned, Released };
  void pin(ir::Index index) { set_hold(index, Hold::Pinned); }
  void release(ir::Index index) { set_hold(index, Hold::Released); }
  Hold hold(const ir::Instruction& instruction) const {
    return instruction.serial < holds_.size() ? holds_[instruction.serial] : Hold::Default;
  }

  // The edited and repaired module, not yet swept.
  ir::Module build();

 private:
  void set_hold(ir::Index index, Hold hold);

  transform::Placeholder placeholders_;
  StockPasses stock_passes_;
  std::stop_token stop_;
  std::unordered_set<uint32_t> claimed_;
  std::vector<Hold> holds_;  // By serial.
  std::vector<std::pair<BatchEdit, std::vector<ir::Index>>> batches_;
  std::vector<Step> steps_;
  bool needs_repair_ = false;
  bool merges_duplicates_ = false;
  bool is_built_ = false;
};

}  // namespace spvshrink::reduce
