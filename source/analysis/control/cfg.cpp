#include "analysis/control/cfg.h"

namespace spvshrink::analysis {
namespace {

std::vector<ir::BlockId> exit_blocks(const ir::Context& context) {
  std::vector<ir::BlockId> exits;
  for (const ir::BlockId block : context.blocks())
    if (context.get<Cfg>().successors(block).empty()) exits.push_back(block);
  return exits;
}

}  // namespace

Cfg::Cfg(const ir::Context& context) : well_formed_(context.functions().size()) {
  BlockGraph::Pairs forward;
  BlockGraph::Pairs backward;
  std::vector<ir::BlockId> last_source(context.blocks().size());
  for (const ir::FunctionId function : context.functions()) {
    const ir::Range<ir::BlockId> blocks = context.function(function).blocks;
    if (blocks.empty()) continue;
    entries_.push_back(blocks.first);
    bool sound = context[context.function(function).all.last()].is(ir::Op::OpFunctionEnd);
    const auto is_target = [&](ir::BlockId block) { return blocks.contains(block) && block != blocks.first; };
    for (const ir::BlockId block : blocks) {
      const ir::Instruction& terminator = context.terminator(block);
      sound = sound && ir::is_terminator(terminator.opcode);
      context.merge_instruction(block).for_each_id(
          [&](ir::Id label) { sound = sound && is_target(context.block_labelled(label)); });
      if (!ir::is_branch(terminator.opcode)) continue;
      // A target that does not parse, such as 0, is no id.
      const size_t first_target = ir::first_target_operand(terminator);
      const size_t last_fixed_target = first_target + (terminator.is(ir::Op::OpBranchConditional) ? 1 : 0);
      sound = sound && terminator.id(first_target) != ir::Id::None && terminator.id(last_fixed_target) != ir::Id::None;
      for (size_t operand = first_target; operand < terminator.size(); ++operand) {
        if (!terminator.operands[operand].is_id()) continue;
        const ir::BlockId target = context.block_labelled(terminator.id(operand));
        sound = sound && is_target(target);
        if (!is_target(target) || std::exchange(last_source[target], block) == block) continue;
        forward.emplace_back(block, target);
        backward.emplace_back(target, block);
      }
    }
    well_formed_[function] = sound;
  }
  successors_ = BlockGraph(context.blocks().size(), forward);
  predecessors_ = BlockGraph(context.blocks().size(), backward);
}

Dominators::Dominators(const ir::Context& context)
    : DominatorTree(context.get<Cfg>().forward(), context.get<Cfg>().entries()), context_(context) {}

bool Dominators::available(ir::Id id, ir::Index place) const {
  const ir::Index definition = context_.index_of(id);
  if (!definition.valid()) return false;
  const ir::BlockId from = context_.block_of(definition);
  const ir::BlockId to = context_.block_of(place);
  if (!from.valid())
    return !context_[definition].is(ir::Op::OpFunctionParameter) ||
           context_.function_of(definition) == context_.function_of(place);
  if (!to.valid() || context_.block(from).function != context_.block(to).function) return false;
  // In unreachable code only the order in the module counts.
  return from == to || !contains(to) ? definition < place : dominates(from, to);
}

PostDominators::PostDominators(const ir::Context& context)
    : DominatorTree(context.get<Cfg>().backward(), exit_blocks(context)) {}

}  // namespace spvshrink::analysis
