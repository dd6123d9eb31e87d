#include "transform/inline/exit_plan.h"

#include "transform/idioms.h"
#include "transform/placeholder.h"

namespace spvshrink::transform {

using ir::BlockId;
using ir::Op;

ExitPlan::ExitPlan(const ir::Context& context, ir::FunctionId function)
    : context_(context),
      constructs_(context.get<analysis::Constructs>()),
      dominators_(context.get<analysis::Dominators>()),
      function_(function) {
  const auto& cfg = context.get<analysis::Cfg>();
  if (!cfg.well_formed(function) || (needs_structure(context) && !constructs_.sound(function))) {
    obstacle_ = "the callee has no body, or its constructs do not nest";
    return;
  }
  for (const BlockId block : context.function(function).blocks)
    if (dominators_.contains(block) && ir::is_return(context.terminator(block).opcode)) returns_.push_back(block);
  choose_form();
  obstacle_ = check_escaped_loops();

  const bool needs_phi = returns_.size() != 1 || !escaped_.empty();
  if (needs_phi && !returns_void(context, function) && !is_plain_type(context, result_type(context, function)))
    obstacle_ = "the callee's result would need a phi, which its type does not allow";
  for (const BlockId block : constructs_.order(function)) {
    const bool returns = dominators_.contains(block) && ir::is_return(context.terminator(block).opcode);
    aborts_ = aborts_ || (cfg.successors(block).empty() && !returns && !drops(block));
  }
}

void ExitPlan::choose_form() {
  if (returns_.empty()) return;
  const bool structured = needs_structure(context_);
  if (returns_.size() == 1 && !(structured && constructs_.enclosing(returns_[0]).valid())) {
    form_ = can_stay_last(returns_[0]) ? Form::Direct : Form::Join;
  } else if (!structured) {
    form_ = Form::Join;
  } else if (find_selection()) {
    form_ = Form::Selection;
  } else {
    find_escaped_loops();
    form_ = wrapper_form();
  }
}

// Unreachable blocks may use the values of any block before them.
bool ExitPlan::can_stay_last(BlockId block) const {
  const ir::Range<BlockId> blocks = context_.function(function_).blocks;
  if (block == blocks.last()) return true;
  if (block == blocks.first) return false;
  for (const ir::Index index : context_.block(block).body())
    for (const ir::Use& use : context_.uses(context_[index].result))
      if (context_.block_of(use.user).valid() && context_.block_of(use.user) != block) return false;
  return true;
}

bool ExitPlan::is_dead_end(BlockId block) const {
  const auto& cfg = context_.get<analysis::Cfg>();
  return cfg.predecessors(block).empty() && cfg.successors(block).empty();
}

bool ExitPlan::drops(BlockId block) const {
  const BlockId header = constructs_.merged_header(block);
  return header.valid() && (header == selection_ || escaped_.contains(header)) && is_dead_end(block) &&
         context_.block(block).body().first == context_.block(block).terminator;
}

// Finds the shapes `if (c) return a; else return b;` and `if (c) return a; ...; return b;`.
bool ExitPlan::find_selection() {
  BlockId header;
  for (const BlockId block : returns_) {
    const BlockId around = constructs_.enclosing(block);
    if (!around.valid()) continue;
    if (header.valid() && header != around) return false;
    header = around;
  }
  if (!header.valid() || constructs_.is_loop(header) || constructs_.enclosing(header).valid()) return false;
  const BlockId merge = constructs_.merge_block(header);
  const std::span<const BlockId> sources = context_.get<analysis::Cfg>().predecessors(merge);
  const bool continues_one_arm = context_.terminator(header).is(Op::OpBranchConditional) && sources.size() == 1 &&
                                 (sources[0] == header || context_.terminator(sources[0]).is(Op::OpBranch));
  if (continues_one_arm || is_dead_end(merge)) selection_ = header;
  return selection_.valid();
}

void ExitPlan::find_escaped_loops() {
  const auto widen = [&](BlockId header, BlockId block) {
    EscapedLoop& loop = escaped_[header];
    if (!loop.header.valid()) loop = {header, nullptr, block, is_dead_end(constructs_.merge_block(header))};
    while (loop.anchor.valid() && !dominators_.dominates(loop.anchor, block))
      loop.anchor = dominators_.parent(loop.anchor);
    return &loop;
  };
  for (const BlockId block : returns_)
    if (constructs_.enclosing_loop(block).valid()) widen(constructs_.enclosing_loop(block), block);

  const std::span<const BlockId> order = constructs_.order(function_);
  for (auto block = order.rbegin(); block != order.rend(); ++block) {
    if (!escaped_.contains(*block)) continue;
    EscapedLoop& loop = escaped_[*block];
    if (constructs_.enclosing_loop(*block).valid()) loop.outer = widen(constructs_.enclosing_loop(*block), loop.anchor);
    inner_first_.push_back(&loop);
  }
  for (const BlockId block : order) {
    const auto own = escaped_.find(block);
    escaped_loop_of_.push_back(own != escaped_.end() ? &own->second : escaped_loop_of(constructs_.enclosing(block)));
  }
}

const ExitPlan::EscapedLoop* ExitPlan::escaped_loop_of(BlockId block) const {
  if (escaped_.empty() || !block.valid() || !constructs_.in_structure(block) ||
      context_.block(block).function != function_)
    return nullptr;
  return escaped_loop_of_[constructs_.position(block) - constructs_.position(constructs_.order(function_)[0])];
}

ExitPlan::Form ExitPlan::wrapper_form() const {
  std::vector<BlockId> sources;  // What branches to the tail: returning blocks, and the headers of escaped loops.
  for (const BlockId block : returns_)
    if (escaped_loop_of(block) == nullptr) sources.push_back(block);
  for (const EscapedLoop* loop : inner_first_)
    if (loop->outer == nullptr) sources.push_back(loop->header);
  if (sources.size() == 1 && !constructs_.enclosing(sources[0]).valid() && !inner_first_.empty() &&
      inner_first_.back()->only_returns)
    return Form::Join;
  for (const BlockId source : sources)
    for (BlockId around = constructs_.enclosing(source); around.valid(); around = constructs_.enclosing(around))
      if (context_.terminator(around).is(Op::OpSwitch)) return Form::Loop;
  return Form::Switch;
}

std::vector<const ExitPlan::EscapedLoop*> ExitPlan::loops_crossed(BlockId from, BlockId to) const {
  std::vector<const EscapedLoop*> crossed;
  if (!dominators_.contains(to)) return crossed;
  for (const EscapedLoop* loop = escaped_loop_of(from); loop != nullptr; loop = loop->outer) {
    if (constructs_.contains(loop->header, to)) break;
    if (!dominators_.dominates(from, loop->anchor)) crossed.push_back(loop);
  }
  return crossed;
}

BlockId ExitPlan::block_of_use(const ir::Use& use) const {
  const ir::Instruction& user = context_[use.user];
  return user.is(Op::OpPhi) ? context_.block_labelled(user.id(use.operand + 1)) : context_.block_of(use.user);
}

std::string_view ExitPlan::check_escaped_loops() const {
  constexpr std::string_view kNoPhi = "a pointer or image leaves a loop of the callee that also returns";
  if (escaped_.empty()) return {};
  for (const EscapedLoop* loop : inner_first_) {
    const BlockId merge = constructs_.merge_block(loop->header);
    if (!loop->only_returns && !dominators_.contains(merge)) return "unreachable code follows a loop of the callee";
    for (const ir::Index phi : context_.phis(merge))
      if (!is_plain_type(context_, context_[phi].type)) return kNoPhi;
  }
  for (const BlockId block : constructs_.order(function_)) {
    for (const ir::Index index : context_.block(block).body()) {
      if (escaped_loop_of(block) == nullptr || is_plain_type(context_, context_[index].type)) continue;
      for (const ir::Use& use : context_.uses(context_[index].result))
        if (!loops_crossed(block, block_of_use(use)).empty()) return kNoPhi;
    }
  }
  return {};
}

}  // namespace spvshrink::transform
