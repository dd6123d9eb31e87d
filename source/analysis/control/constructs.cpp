#include "analysis/control/constructs.h"

namespace spvshrink::analysis {
namespace {

using ir::BlockId;

// The CFG with an edge from each header to its merge block and continue target.
BlockGraph structural_graph(const ir::Context& context) {
  const Cfg& cfg = context.get<Cfg>();
  BlockGraph::Pairs edges;
  for (const BlockId block : context.blocks()) {
    if (!cfg.well_formed(context.block(block).function)) continue;
    for (const BlockId successor : cfg.successors(block)) edges.emplace_back(block, successor);
    const ir::Instruction& merge = context.merge_instruction(block);
    if (merge.is(ir::Op::OpLoopMerge))
      edges.emplace_back(block, context.block_labelled(ir::Merge(merge).continue_target()));
    if (ir::is_merge(merge.opcode)) edges.emplace_back(block, context.block_labelled(ir::Merge(merge).merge_block()));
  }
  return {context.blocks().size(), edges};
}

}  // namespace

Constructs::Constructs(const ir::Context& context)
    : facts_(context.blocks().size()), function_order_(context.functions().size()) {
  const Cfg& cfg = context.get<Cfg>();
  const DominatorTree tree(structural_graph(context), cfg.entries());
  order_.reserve(facts_.size());  // The spans into it must stay put.
  for (const ir::FunctionId function : context.functions()) {
    if (!cfg.well_formed(function)) continue;
    const size_t start = order_.size();
    if (note_headers(context, tree, function)) {
      lay_out(tree, context.function(function).blocks.first);
      const std::span<const BlockId> laid_out = std::span(order_).subspan(start);
      if (find_latches(cfg, laid_out)) function_order_[function] = laid_out;
    }
    if (sound(function)) continue;
    order_.resize(start);
    for (const BlockId block : context.function(function).blocks) facts_[block] = {};
  }
  instructions_before_.push_back(0);
  for (const BlockId block : order_) {
    instructions_before_.push_back(instructions_before_.back() + context.block(block).all.size());
    if (is_header(block)) headers_.push_back(block);
  }
}

bool Constructs::note_headers(const ir::Context& context, const DominatorTree& tree, ir::FunctionId function) {
  for (const BlockId block : context.function(function).blocks) {
    const ir::Instruction& instruction = context.merge_instruction(block);
    if (!tree.contains(block) || !ir::is_merge(instruction.opcode)) continue;
    const BlockId merge = context.block_labelled(ir::Merge(instruction).merge_block());
    if (tree.parent(merge) != block) return false;
    facts_[block].merge = merge;
    facts_[merge].merged_header = block;
    if (!instruction.is(ir::Op::OpLoopMerge)) continue;
    const BlockId target = context.block_labelled(ir::Merge(instruction).continue_target());
    if (target == merge || (target != block && tree.parent(target) != block)) return false;
    facts_[block].continue_target = target;
    if (target != block || !facts_[target].continued_loop.valid()) facts_[target].continued_loop = block;
  }
  return true;
}

// A preorder walk of the structural dominator tree in which continue targets and merge blocks come last.
void Constructs::lay_out(const DominatorTree& tree, BlockId entry) {
  std::vector<BlockId> stack{entry};
  while (!stack.empty()) {
    const BlockId block = stack.back();
    stack.pop_back();
    Facts& facts = facts_[block];
    facts.position = static_cast<uint32_t>(order_.size());
    order_.push_back(block);
    if (facts.merged_header.valid()) facts_[facts.merged_header].end = facts.position;
    if (const BlockId parent = tree.parent(block); parent.valid()) {
      const bool inside = is_header(parent) && facts.merged_header != parent;
      facts.enclosing = inside ? parent : enclosing(parent);
      facts.enclosing_loop = inside && is_loop(parent) ? parent : enclosing_loop(parent);
    }
    if (facts.merge.valid()) stack.push_back(facts.merge);
    if (facts.continue_target.valid() && facts.continue_target != block) stack.push_back(facts.continue_target);
    const std::span<const BlockId> children = tree.children(block);
    for (auto child = children.rbegin(); child != children.rend(); ++child)
      if (*child != facts.merge && *child != facts.continue_target) stack.push_back(*child);
  }
}

// Kernels may have loops without merge instructions; those edges are no construct's.
bool Constructs::find_latches(const Cfg& cfg, std::span<const BlockId> blocks) {
  for (const BlockId loop : blocks) {
    if (!is_loop(loop)) continue;
    for (const BlockId from : cfg.predecessors(loop)) {
      if (!contains(loop, from)) continue;
      if (facts_[loop].latch.valid()) return false;
      facts_[loop].latch = from;
    }
    if (!facts_[loop].latch.valid()) return false;
  }
  return true;
}

std::span<const BlockId> Constructs::blocks(BlockId header) const {
  if (!is_header(header)) return {};
  return std::span(order_).subspan(position(header), facts_[header].end - position(header));
}

bool Constructs::contains(BlockId header, BlockId block) const {
  return header.valid() && block.valid() && position(header) <= position(block) && position(block) < facts_[header].end;
}

size_t Constructs::instruction_count(BlockId header) const {
  return is_header(header) ? instructions_before_[facts_[header].end] - instructions_before_[position(header)] : 0;
}

}  // namespace spvshrink::analysis
