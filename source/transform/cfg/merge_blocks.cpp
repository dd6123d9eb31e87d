#include "transform/cfg/merge_blocks.h"

#include "analysis/control/constructs.h"
#include "transform/idioms.h"

namespace spvshrink::transform {
namespace {

using analysis::Constructs;
using ir::BlockId;

struct ObservesReconvergence {
  explicit ObservesReconvergence(const ir::Context& context) {
    for (const ir::Index index : context.section(ir::Section::Settings))
      value = value || (ir::is_mode(context[index].opcode) &&
                        has(ir::ExecutionMode(context[index]).mode(), ir::Trait::Reconverges));
    for (const ir::Index index : context.code())
      value = value || has(context[index].opcode, ir::Trait::Subgroup) || !ir::is_understood(context, context[index]);
  }

  bool value = false;
};

// The blocks that a header outside the structure names. The validator holds these to their roles as well.
struct StrayRoles {
  explicit StrayRoles(const ir::Context& context) : named(context.blocks().size()) {
    for (const BlockId block : context.blocks()) {
      if (context.get<Constructs>().in_structure(block)) continue;
      context.merge_instruction(block).for_each_id([&](ir::Id label) {
        if (const BlockId target = context.block_labelled(label); target.valid()) named[target] = true;
      });
    }
  }

  std::vector<bool> named;
};

// Blocks that have been joined so far.
struct BlockRun {
  BlockId first;
  BlockId last;
  bool has_role;  // It is a merge block, a continue target or a loop header, and a block can be only so much.
};

bool is_merge_or_continue(const Constructs& constructs, BlockId block) {
  return constructs.merged_header(block).valid() || constructs.continued_loop(block).valid();
}

BlockRun start_run(const Constructs& constructs, BlockId block) {
  return {block, block, is_merge_or_continue(constructs, block) || constructs.is_loop(block)};
}

BlockId next_in_run(const ir::Context& context, const BlockRun& run, Reconvergence reconvergence) {
  const auto& cfg = context.get<analysis::Cfg>();
  const auto& constructs = context.get<Constructs>();
  if (!constructs.in_structure(run.last) || !context.terminator(run.last).is(ir::Op::OpBranch)) return {};
  const BlockId next = cfg.successors(run.last)[0];
  if (cfg.predecessors(next).size() != 1 || next <= run.last) return {};
  const std::vector<bool>& has_stray_role = context.get<StrayRoles>().named;
  if (has_stray_role[next] || (has_stray_role[run.first] && is_merge_or_continue(constructs, next))) return {};
  // Unreachable code may use anything that stands before it, so it must not move.
  if (!context.get<analysis::Dominators>().contains(next) && next != run.last.next()) return {};

  const bool starts_loop = constructs.is_loop(run.first);
  const ir::Instruction& exit = context.terminator(next);
  if (starts_loop &&
      (constructs.is_header(next) || !(exit.is(ir::Op::OpBranch) || exit.is(ir::Op::OpBranchConditional))))
    return {};
  if (!is_merge_or_continue(constructs, next)) return next;

  if (reconvergence == Reconvergence::Preserve && context.get<ObservesReconvergence>().value) return {};
  if (starts_loop) {
    const bool closes_loop = constructs.continued_loop(next) == run.first && constructs.latch(run.first) == next;
    return closes_loop && !constructs.continued_loop(run.first).valid() ? next : BlockId();
  }
  const BlockId header = constructs.merged_header(next);
  const BlockId owner = header.valid() ? header : constructs.continued_loop(next);
  return !run.has_role && constructs.enclosing(run.first) == owner ? next : BlockId();
}

void append_to_run(ir::Editor& editor, const BlockRun& run, BlockId next) {
  const ir::Context& context = editor.context();
  const ir::Block& joined = context.block(next);
  editor.remove(context.block(run.last).terminator);
  editor.remove(joined.all.first);
  editor.replace_uses(joined.label, context.block(run.first).label);
  for (const ir::Index index : joined.body()) {
    if (context[index].is(ir::Op::OpPhi)) {
      bypass(editor, index, ir::Phi(context[index]).value(0));
    } else if (index < joined.terminator) {
      editor.move_before(context.block(run.first).terminator, index);
    }
  }
}

// A loop's merge instruction must stand right before the terminator, even ahead of an OpLine's claim to that place.
void close_run(ir::Editor& editor, const BlockRun& run) {
  const ir::Block& first = editor.context().block(run.first);
  editor.move_before(first.terminator, first.merge);
  editor.move_before(first.terminator, editor.context().block(run.last).terminator);
}

}  // namespace

BlockId mergeable_successor(const ir::Context& context, BlockId block, Reconvergence reconvergence) {
  return next_in_run(context, start_run(context.get<Constructs>(), block), reconvergence);
}

size_t merge_blocks(ir::Editor& editor, Reconvergence reconvergence, const std::function<bool(BlockId)>& wanted) {
  const ir::Context& context = editor.context();
  const auto& constructs = context.get<Constructs>();
  size_t joined = 0;
  for (const BlockId block : context.blocks()) {
    if (editor.removed(context.block(block).all.first)) continue;
    BlockRun run = start_run(constructs, block);
    for (BlockId next = next_in_run(context, run, reconvergence); next.valid() && (!wanted || wanted(next));
         next = next_in_run(context, run, reconvergence)) {
      append_to_run(editor, run, next);
      run = {block, next, run.has_role || is_merge_or_continue(constructs, next)};
      ++joined;
    }
    if (run.last != block) close_run(editor, run);
  }
  return joined;
}

}  // namespace spvshrink::transform
