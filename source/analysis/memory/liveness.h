#pragma once

#include <vector>

#include "analysis/control/cfg.h"

namespace spvshrink::analysis {

// Which values are live where, and so how many registers code needs. Every value counts as one, whatever its type.
// Where values times blocks grow out of proportion, the rest count as live from their definition to their last use.
class Liveness {
 public:
  explicit Liveness(const ir::Context& context);

  // Whether the id is a parameter or a result computed in a function. Constants, undefs and variables are not.
  bool is_value(ir::Id id) const;
  // Whether a value that the block defines or uses is still needed when the block ends, if only by a successor's phi.
  bool is_live_out(ir::Id value, ir::BlockId block) const;

  // The most values that are live at once in the block.
  uint32_t peak(ir::BlockId block) const { return peaks_[block]; }
  // What that would be if the block's instructions ran in this order.
  uint32_t peak(ir::BlockId block, std::span<const ir::Index> order) const;
  // The highest peak in a structured loop, plus the local scalar and vector variables that it accesses, which would
  // be values in SSA form. It takes time in proportion to the loop.
  uint32_t loop_pressure(ir::BlockId header) const;

 private:
  void find_live_ranges(ir::FunctionId function, std::vector<ir::Index>& live_in, std::vector<ir::Index>& live_out,
                        Grouped<ir::Id>::Pairs& kept);

  const ir::Context& context_;
  std::vector<uint32_t> live_out_counts_;
  Grouped<ir::Id> live_out_;  // Sorted, and only those that the block defines or uses.
  std::vector<uint32_t> peaks_;
};

}  // namespace spvshrink::analysis
