#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "analysis/control/constructs.h"

namespace spvshrink::transform {

// How a function's returns can be led to one last block, the tail, without breaking the rules of structured control
// flow.
class ExitPlan {
 public:
  enum class Form : uint8_t {
    Direct,     // The only returning block can be the tail.
    Join,       // The returns may simply branch to the tail.
    Selection,  // The same, once the tail is the merge block of a selection that the function has.
    Switch,     // A switch with one case wraps the body, and the returns break from it.
    Loop,       // A loop that runs once does, because a break cannot leave two switches.
    Never,      // No return is reached.
  };

  // A loop with a return inside. It gets a new merge block, which passes a return on to the next loop out.
  struct EscapedLoop {
    ir::BlockId header;
    EscapedLoop* outer = nullptr;
    ir::BlockId anchor;         // The nearest block that dominates all its returns.
    bool only_returns = false;  // Nothing branches to its merge block.
  };

  ExitPlan(const ir::Context& context, ir::FunctionId function);
  ExitPlan(const ExitPlan&) = delete;
  ExitPlan& operator=(const ExitPlan&) = delete;

  // If not empty, why there is no way.
  std::string_view obstacle() const { return obstacle_; }
  Form form() const { return form_; }
  // The reachable blocks that return.
  const std::vector<ir::BlockId>& returns() const { return returns_; }
  // For Form::Selection, its header.
  ir::BlockId selection() const { return selection_; }
  // Inner ones first.
  const std::vector<const EscapedLoop*>& escaped_loops() const { return inner_first_; }
  // The innermost escaped loop that holds the block, if any.
  const EscapedLoop* escaped_loop_of(ir::BlockId block) const;
  // Whether the block is a merge block that nothing needs any more.
  bool drops(ir::BlockId block) const;
  // Whether the result has a way out other than the tail, such as OpKill or OpUnreachable.
  bool aborts() const { return aborts_; }

  // The loops, inner first, at whose new merge block a value of `from` needs a phi to be usable in `to`.
  std::vector<const EscapedLoop*> loops_crossed(ir::BlockId from, ir::BlockId to) const;
  // Where the value in an operand must be available: for a phi that is the predecessor.
  ir::BlockId block_of_use(const ir::Use& use) const;

 private:
  bool is_dead_end(ir::BlockId block) const;
  bool can_stay_last(ir::BlockId block) const;
  bool find_selection();
  void find_escaped_loops();
  Form wrapper_form() const;
  std::string_view check_escaped_loops() const;
  void choose_form();

  const ir::Context& context_;
  const analysis::Constructs& constructs_;
  const analysis::Dominators& dominators_;
  ir::FunctionId function_;
  std::string_view obstacle_;
  Form form_ = Form::Never;
  std::vector<ir::BlockId> returns_;
  ir::BlockId selection_;
  std::unordered_map<uint32_t, EscapedLoop> escaped_;
  std::vector<const EscapedLoop*> inner_first_;
  std::vector<const EscapedLoop*> escaped_loop_of_;
  bool aborts_ = false;
};

}  // namespace spvshrink::transform
