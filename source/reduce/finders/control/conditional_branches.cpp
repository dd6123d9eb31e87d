#include "analysis/control/constructs.h"
#include "reduce/opportunity.h"
#include "transform/cfg/branches.h"

namespace spvshrink::reduce {
namespace {

// Every loop keeps its back edge, and the way to it.
bool can_lose_edge(const ir::Context& context, ir::BlockId block, ir::BlockId target) {
  const auto& constructs = context.get<analysis::Constructs>();
  if (constructs.latch(target) == block) return false;
  const ir::BlockId loop = constructs.innermost_loop(block);
  return !loop.valid() || constructs.continue_target(loop) != loop || !constructs.contains(loop, target);
}

// By header, the construct's last conditional branch that has no merge instruction and is no break or continue. The
// validator accepts it only because earlier branches of the construct name one of its targets, so those must stay.
std::vector<ir::BlockId> last_unmerged_forks(const ir::Context& context) {
  const auto& constructs = context.get<analysis::Constructs>();
  const auto is_exit = [&](ir::BlockId to) {
    return constructs.merged_header(to).valid() || constructs.continued_loop(to).valid();
  };
  std::vector<ir::BlockId> forks(context.blocks().size());
  for (const ir::FunctionId function : context.functions()) {
    for (const ir::BlockId block : constructs.order(function)) {
      const std::span<const ir::BlockId> targets = context.get<analysis::Cfg>().successors(block);
      if (targets.size() == 2 && !constructs.is_header(block) && constructs.enclosing(block).valid() &&
          !is_exit(targets[0]) && !is_exit(targets[1]))
        forks[constructs.enclosing(block)] = block;
    }
  }
  return forks;
}

constexpr uint8_t kSides[] = {ir::BranchConditional::if_true_at, ir::BranchConditional::if_false_at};

size_t other_side(size_t side) { return kSides[side == kSides[0] ? 1 : 0]; }
bool has_one_target(const ir::Instruction& branch) { return branch.id(kSides[0]) == branch.id(kSides[1]); }

void keep_one_target(Draft& draft, ir::BlockId block, size_t kept) {
  const ir::Context& context = draft.context();
  const ir::Index index = context.block(block).terminator;
  if (!draft.claim(index)) return;
  draft.repair_control_flow();
  const ir::Id target = context[index].id(kept);
  const ir::Id merge_block = ir::Merge(context.merge_instruction(block)).merge_block();
  if (!context.merge_instruction(block).is(ir::Op::OpSelectionMerge)) {
    draft.replace(index, ir::make_branch(target));
  } else if (context.module().version < ir::spirv_version(1, 6)) {
    draft.modify(index).operands[other_side(kept)] = target;
  } else if (target != merge_block) {
    // From SPIR-V 1.6 on, the two targets must differ.
    draft.modify(index).operands[other_side(kept)] = merge_block;
  }
}

}  // namespace

Opportunities find_conditionals_to_simplify(const ir::Context& context) {
  const auto& constructs = context.get<analysis::Constructs>();
  const std::vector<ir::BlockId> forks = last_unmerged_forks(context);
  Opportunities found;
  for (const ir::BlockId block : context.blocks()) {
    const ir::Instruction& branch = context.terminator(block);
    if (!branch.is(ir::Op::OpBranchConditional) || has_one_target(branch) || !constructs.in_structure(block)) continue;
    const ir::BlockId owner = transform::construct_of_branch(context, block);
    if (owner.valid() && forks[owner].valid() && constructs.position(block) < constructs.position(forks[owner]))
      continue;
    for (const uint8_t kept : kSides)
      if (can_lose_edge(context, block, context.block_labelled(branch.id(other_side(kept)))))
        found.push_back(
            {key_of(branch, kept), 2, [block, kept](Draft& draft) { keep_one_target(draft, block, kept); }, kept});
  }
  return found;
}

Opportunities find_simple_conditionals(const ir::Context& context) {
  Opportunities found;
  for (const ir::BlockId block : context.blocks()) {
    const ir::Instruction& branch = context.terminator(block);
    if (!branch.is(ir::Op::OpBranchConditional) || !has_one_target(branch)) continue;
    const bool is_selection = context.merge_instruction(block).is(ir::Op::OpSelectionMerge);
    if (is_selection && !transform::can_drop_selection(context, block)) continue;
    found.push_back({key_of(branch), 1, [block, is_selection, target = branch.id(kSides[0])](Draft& draft) {
                       if (is_selection) draft.remove(draft.context().block(block).merge);
                       draft.replace(draft.context().block(block).terminator, ir::make_branch(target));
                       draft.repair_control_flow();
                     }});
  }
  return found;
}

}  // namespace spvshrink::reduce
