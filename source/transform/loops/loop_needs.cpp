#include "transform/loops/loop_needs.h"

namespace spvshrink::transform {

using ir::BlockId;
using ir::Op;

LoopNeeds::LoopNeeds(const ir::Context& context, BlockId header)
    : context_(context), constructs_(context.get<analysis::Constructs>()), header_(header) {
  for (const BlockId block : constructs_.blocks(header))
    for (const ir::Index index : context.block(block).all) add_node(index);
  for (const ir::Index phi : context.phis(constructs_.merge_block(header))) add_node(phi);
  first_variable_ = static_cast<Node>(size());
  for (Node at = 0; at < first_variable_; ++at) {
    const ir::Id pointer = ir::Store(context[index(at)]).pointer();
    if (context[index(at)].is(Op::OpStore) && context.get<analysis::LocalVariables>().is_tracked(pointer))
      add_node(context.index_of(pointer));
  }

  for (Node at = 0; at < first_variable_; ++at) add_data_needs(at);
  std::unordered_map<uint32_t, BlockId> last_continue;
  for (const BlockId block : constructs_.blocks(header)) add_control_needs(block, last_continue);
  needs_ = {size(), std::exchange(pairs_, {})};
}

void LoopNeeds::add_node(ir::Index index) {
  if (nodes_.try_emplace(index, static_cast<Node>(size())).second) indices_.push_back(index);
}

LoopNeeds::Node LoopNeeds::node(ir::Index index) const {
  const auto found = nodes_.find(index);
  return found == nodes_.end() ? kOutside : found->second;
}

LoopNeeds::Node LoopNeeds::variable_of(Node at) const {
  const ir::Instruction& access = context_[index(at)];
  if (!access.is(Op::OpLoad) && !access.is(Op::OpStore)) return kOutside;
  const Node pointer = node(context_.index_of(ir::MemoryAccess(access).pointer()));
  return is_variable(pointer) ? pointer : kOutside;
}

void LoopNeeds::need(ir::Index user, ir::Index needed) {
  if (node(user) != kOutside && node(needed) != kOutside) pairs_.emplace_back(node(user), node(needed));
}

void LoopNeeds::add_data_needs(Node at) {
  const ir::Index user = index(at);
  const ir::Instruction& instruction = context_[user];
  if (!instruction.is(Op::OpLabel)) need(user, context_.block(context_.block_of(user)).all.first);
  if (instruction.is(Op::OpStore) && variable_of(at) != kOutside) need(index(variable_of(at)), user);
  instruction.for_each_id([&](ir::Id id) {
    const BlockId block = context_.block_labelled(id);
    if (!block.valid()) return need(user, context_.index_of(id));
    if (instruction.is(Op::OpPhi)) need(user, context_.block(block).terminator);
  });
}

// A construct whose header's branch is not needed is skipped as a whole. One that is needed keeps its breaks.
void LoopNeeds::add_control_needs(BlockId block, std::unordered_map<uint32_t, BlockId>& last_continue) {
  const ir::Block& own = context_.block(block);
  const auto branch_of = [&](BlockId other) { return context_.block(other).terminator; };
  if (constructs_.is_loop(block)) need(own.all.first, own.terminator);
  if (block == header_) return;

  const BlockId around = constructs_.enclosing(block);
  need(own.all.first, branch_of(around));
  const bool can_be_skipped = constructs_.is_header(block)
                                  ? context_.get<analysis::Dominators>().contains(constructs_.merge_block(block))
                                  : context_.get<analysis::Cfg>().successors(block).size() <= 1;
  if (!can_be_skipped) need(branch_of(around), own.terminator);

  // A `continue` decides about the rest of the body. Each needs the one before, so the last is enough.
  const BlockId loop = constructs_.enclosing_loop(block);
  const bool in_body = constructs_.position(block) < constructs_.position(constructs_.continue_target(loop)) ||
                       constructs_.continue_target(loop) == loop;
  if (in_body && last_continue.contains(loop)) need(own.all.first, branch_of(last_continue[loop]));
  for (const BlockId target : context_.get<analysis::Cfg>().successors(block)) {
    if (target == constructs_.continue_target(loop)) last_continue[loop] = block;
    const BlockId left = constructs_.merged_header(target);
    if (!left.valid() || left == block) continue;
    // A plain block's branch is kept anyway, but a header that breaks out of a switch could be skipped.
    if (constructs_.is_loop(left) || left != around || constructs_.is_header(block))
      need(branch_of(left), own.terminator);
  }
}

}  // namespace spvshrink::transform
