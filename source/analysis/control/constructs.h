#pragma once

#include "analysis/control/cfg.h"

namespace spvshrink::analysis {

// The structured constructs (selections, switches and loops), each named by its header block. A block is in the
// structure if branches or merge instructions lead to it from the entry, even if it can never run.
class Constructs {
 public:
  explicit Constructs(const ir::Context& context);

  // Whether the function is well formed and its constructs nest. If not, none of its blocks is in the structure.
  bool sound(ir::FunctionId function) const { return function.valid() && !function_order_[function].empty(); }
  bool in_structure(ir::BlockId block) const { return !is_absent(facts_[block]); }

  bool is_header(ir::BlockId block) const { return facts_[block].merge.valid(); }
  bool is_loop(ir::BlockId block) const { return facts_[block].continue_target.valid(); }
  ir::BlockId merge_block(ir::BlockId header) const { return facts_[header].merge; }
  ir::BlockId continue_target(ir::BlockId loop) const { return facts_[loop].continue_target; }
  // The block that branches back to the loop's header.
  ir::BlockId latch(ir::BlockId loop) const { return facts_[loop].latch; }
  // The header whose merge block this is, if any.
  ir::BlockId merged_header(ir::BlockId block) const { return facts_[block].merged_header; }
  // The loop whose continue target this is, if any.
  ir::BlockId continued_loop(ir::BlockId block) const { return facts_[block].continued_loop; }

  // The innermost construct around the block. For a header, that is the one around its own.
  ir::BlockId enclosing(ir::BlockId block) const { return facts_[block].enclosing; }
  // The same among loops only.
  ir::BlockId enclosing_loop(ir::BlockId block) const { return facts_[block].enclosing_loop; }
  // The loop that the block belongs to: itself if it is a loop's header.
  ir::BlockId innermost_loop(ir::BlockId block) const { return is_loop(block) ? block : enclosing_loop(block); }

  // A function's blocks in structured order: each after its predecessors, back edges aside, and a construct's blocks
  // together, from its header to its continue construct, followed by its merge block.
  std::span<const ir::BlockId> order(ir::FunctionId function) const { return function_order_[function]; }
  uint32_t position(ir::BlockId block) const { return facts_[block].position; }
  // The construct's blocks in structured order, with its header and without its merge block.
  std::span<const ir::BlockId> blocks(ir::BlockId header) const;
  bool contains(ir::BlockId header, ir::BlockId block) const;
  // The number of instructions in those blocks.
  size_t instruction_count(ir::BlockId header) const;
  // All headers in structured order, so outer ones come first.
  const std::vector<ir::BlockId>& headers() const { return headers_; }

 private:
  static constexpr uint32_t kAbsent = ~uint32_t{0};
  struct Facts {
    ir::BlockId merge;
    ir::BlockId continue_target;
    ir::BlockId latch;
    ir::BlockId merged_header;
    ir::BlockId continued_loop;
    ir::BlockId enclosing;
    ir::BlockId enclosing_loop;
    uint32_t position = kAbsent;
    uint32_t end = 0;  // The position after the construct's last block.
  };

  static bool is_absent(const Facts& facts) { return facts.position == kAbsent; }
  bool note_headers(const ir::Context& context, const DominatorTree& tree, ir::FunctionId function);
  void lay_out(const DominatorTree& tree, ir::BlockId entry);
  bool find_latches(const Cfg& cfg, std::span<const ir::BlockId> blocks);

  std::vector<Facts> facts_;
  std::vector<ir::BlockId> order_;
  std::vector<std::span<const ir::BlockId>> function_order_;
  std::vector<size_t> instructions_before_;
  std::vector<ir::BlockId> headers_;
};

}  // namespace spvshrink::analysis
