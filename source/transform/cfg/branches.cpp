#include "transform/cfg/branches.h"

#include <algorithm>

#include "analysis/control/constructs.h"

namespace spvshrink::transform {

using ir::BlockId;

void branch_straight_to(ir::Editor& editor, BlockId block, BlockId target) {
  const ir::Context& context = editor.context();
  editor.remove(context.block(block).merge);
  editor.replace(context.block(block).terminator, ir::make_branch(context.block(target).label));
}

void redirect_branches(ir::Editor& editor, BlockId block, const std::function<BlockId(BlockId)>& redirect) {
  const ir::Context& context = editor.context();
  const ir::Index index = context.block(block).terminator;
  ir::Instruction branch = editor.current(index);
  if (!ir::is_branch(branch.opcode)) return;
  for (size_t operand = ir::first_target_operand(branch); operand < branch.size(); ++operand)
    if (const BlockId target = context.block_labelled(branch.id(operand)); target.valid())
      branch.operands[operand] = context.block(redirect(target)).label;
  if (branch.operands == editor.current(index).operands) return;

  if (const ir::BranchConditional targets(branch);
      branch.is(ir::Op::OpBranchConditional) && targets.if_true() == targets.if_false()) {
    if (context.merge_instruction(block).is(ir::Op::OpSelectionMerge)) editor.remove(context.block(block).merge);
    branch = ir::make_branch(targets.if_true());
  }
  editor.replace(index, std::move(branch));
}

// A value takes one or two words, so it is the labels that tell where each case ends.
void erase_case_values(ir::Instruction& branch, const std::function<bool(ir::Id)>& goes) {
  ir::Operands kept;
  for (size_t first = 0, last = 0; last < branch.size(); ++last)
    for (; branch.operands[last].is_id() && first <= last; ++first)
      if (last <= ir::Switch::default_target_at || !goes(branch.id(last))) kept.push_back(branch.operands[first]);
  branch.operands = std::move(kept);
}

BlockId construct_of_branch(const ir::Context& context, BlockId block) {
  const auto& constructs = context.get<analysis::Constructs>();
  return constructs.is_header(block) ? block : constructs.enclosing(block);
}

bool is_entered_plainly(const ir::Context& context, BlockId header, BlockId block) {
  const auto& constructs = context.get<analysis::Constructs>();
  return std::ranges::all_of(context.get<analysis::Cfg>().predecessors(block), [&](BlockId from) {
    return from == header || from == constructs.latch(block) || !constructs.contains(header, from) ||
           (context.terminator(from).is(ir::Op::OpBranch) && construct_of_branch(context, from) == header);
  });
}

bool can_drop_selection(const ir::Context& context, BlockId header) {
  const auto& constructs = context.get<analysis::Constructs>();
  return constructs.is_header(header) && !constructs.is_loop(header) &&
         is_entered_plainly(context, header, constructs.merge_block(header)) &&
         std::ranges::all_of(context.get<analysis::Cfg>().successors(header), [&](BlockId arm) {
           return !constructs.contains(header, arm) || is_entered_plainly(context, header, arm);
         });
}

void dissolve_constructs(ir::Editor& editor, std::span<const BlockId> headers) {
  const ir::Context& context = editor.context();
  const auto& constructs = context.get<analysis::Constructs>();
  std::vector<bool> dissolved(context.blocks().size());
  for (const BlockId header : headers) dissolved[header] = true;

  BlockId outermost;
  for (const BlockId header : constructs.headers()) {
    if (!dissolved[header] || constructs.contains(outermost, header)) continue;
    outermost = header;
    const std::span<const BlockId> blocks = constructs.blocks(header);
    for (size_t at = 0; at < blocks.size(); ++at) {
      const BlockId own = construct_of_branch(context, blocks[at]);
      if (dissolved[own]) {
        branch_straight_to(editor, blocks[at],
                           at + 1 < blocks.size() ? blocks[at + 1] : constructs.merge_block(header));
        continue;
      }
      redirect_branches(editor, blocks[at], [&](BlockId target) {
        if (constructs.contains(own, target)) return target;
        const BlockId left = constructs.merged_header(target);
        const BlockId owner = left.valid() ? left : constructs.enclosing(target);
        return owner.valid() && dissolved[owner] ? constructs.merge_block(own) : target;
      });
    }
  }
}

}  // namespace spvshrink::transform
