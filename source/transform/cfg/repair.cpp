#include "transform/cfg/repair.h"

#include <algorithm>
#include <cassert>
#include <map>

#include "analysis/control/constructs.h"
#include "transform/idioms.h"
#include "transform/ssa/ssa_repair.h"

namespace spvshrink::transform {
namespace {

using analysis::Constructs;
using analysis::Dominators;
using ir::BlockId;
using ir::Id;
using ir::Index;
using ir::Op;

void order_blocks(ir::Editor& editor, ir::FunctionId function) {
  const ir::Context& context = editor.context();
  const auto& constructs = context.get<Constructs>();
  const auto& dominators = context.get<Dominators>();
  const std::span<const BlockId> order = constructs.order(function);
  const bool in_order = std::all_of(order.begin(), order.end(), [&](BlockId block) {
    return !dominators.parent(block).valid() || dominators.parent(block) < block;
  });
  if (in_order) return;
  assert(order[0] == context.function(function).blocks.first && "the entry block stays first");
  const Index start = context.block(order[0]).all.first;
  // A kernel's branches need not follow its merge instructions, so that order may have a block before its dominator.
  std::vector<bool> is_placed(context.blocks().size());
  for (const BlockId block : order) {
    std::vector<BlockId> missing;
    for (BlockId above = block; above.valid() && !is_placed[above]; above = dominators.parent(above)) {
      is_placed[above] = true;
      missing.push_back(above);
    }
    std::ranges::reverse(missing);
    for (const BlockId next : missing)
      for (const Index index : context.block(next).all) editor.move_before(start, index);
  }
}

class UseRepair {
 public:
  UseRepair(ir::Editor& editor, Placeholder kind, const std::vector<bool>& doomed)
      : editor_(editor),
        context_(editor.context()),
        dominators_(context_.get<Dominators>()),
        kind_(kind),
        doomed_(doomed) {}

  void repair_block(BlockId block) {
    for (const Index index : context_.block(block).body()) {
      const ir::Instruction& instruction = context_[index];
      if (instruction.is(Op::OpPhi)) {
        repair_phi(block, index);
        continue;
      }
      for (size_t operand = 0; operand < instruction.size(); ++operand) {
        if (usable(instruction.id(operand), index)) continue;
        const Id substitute = substitute_for(instruction.id(operand), block, index);
        editor_.modify(index).operands[operand] = substitute;
      }
    }
  }

  void finish() {
    for (auto& [id, repair] : repairs_) repair.finish();
  }

 private:
  bool usable(Id id, Index place) const {
    const BlockId home = context_.block_of(context_.index_of(id));
    if (!home.valid() || context_.type_of(id) == Id::None) return true;
    return !doomed_[home] && dominators_.available(id, place);
  }

  Id stand_in(Id type) {
    return is_plain_type(context_, type) ? placeholder(editor_, type, kind_) : editor_.undef(type);
  }

  Id substitute_for(Id id, BlockId block, Index place) {
    const Id type = context_.type_of(id);
    if (!is_plain_type(context_, type))
      return recompute(id, std::min(place, context_.block(block).end_of_code()), kLongestRecomputation);
    const BlockId home = context_.block_of(context_.index_of(id));
    assert(home.valid() && "only a value that is computed in a block can be unusable");
    if (!dominators_.contains(home)) return stand_in(type);
    SsaRepair& repair = repairs_.try_emplace(id, editor_, type, kind_).first->second;
    repair.define(home, id);
    return repair.value_at_start(block);
  }

  // Pointers, images and samplers cannot pass through a phi, so they are computed again where they are used.
  Id recompute(Id id, Index place, int depth_left) {
    if (usable(id, place)) return id;
    ir::Instruction copy = context_.definition(id);
    if (is_plain_type(context_, copy.type) || depth_left == 0 ||
        !(ir::is_arithmetic(copy.opcode) || copy.is(Op::OpLoad)))
      return stand_in(copy.type);
    copy.map_ids([&](Id operand) { return recompute(operand, place, depth_left - 1); });
    copy.result = editor_.fresh_id();
    editor_.copy_decorations(id, copy.result);
    return editor_.insert_before(place, std::move(copy)).result;
  }

  // A new predecessor brings one of the phi's old values if it can, which keeps the data flow alive.
  Id value_for_new_edge(const ir::Instruction& phi, Index end) {
    const ir::Phi inputs(phi);
    for (size_t input = 0; input < std::min(inputs.count(), kInputsLookedAt); ++input)
      if (usable(inputs.value(input), end)) return inputs.value(input);
    return is_plain_type(context_, phi.type) || inputs.count() == 0 ? stand_in(phi.type) : inputs.value(0);
  }

  void repair_phi(BlockId block, Index index) {
    const ir::Instruction& phi = context_[index];
    std::map<Id, BlockId> unlisted;
    for (const BlockId from : context_.get<analysis::Cfg>().predecessors(block))
      if (!doomed_[from]) unlisted[context_.block(from).label] = from;
    if (unlisted.empty()) return bypass(editor_, index, stand_in(phi.type));
    ir::Operands operands;
    const auto add = [&](Id value, BlockId from) {
      const Index end = context_.block(from).terminator;
      if (value == Id::None) value = value_for_new_edge(phi, end);
      operands.emplace_back(usable(value, end) ? value : substitute_for(value, from, end));
      operands.emplace_back(context_.block(from).label);
    };
    for (size_t input = 0; input < ir::Phi(phi).count(); ++input)
      if (const auto edge = unlisted.extract(ir::Phi(phi).parent(input))) add(ir::Phi(phi).value(input), edge.mapped());
    for (const auto& [label, from] : unlisted) add(Id::None, from);
    if (operands != phi.operands) editor_.modify(index).operands = std::move(operands);
  }

  static constexpr int kLongestRecomputation = 8;
  static constexpr size_t kInputsLookedAt = 8;

  ir::Editor& editor_;
  const ir::Context& context_;
  const Dominators& dominators_;
  Placeholder kind_;
  const std::vector<bool>& doomed_;
  std::map<Id, SsaRepair> repairs_;
};

using Spared = std::function<bool(const ir::Instruction&)>;

// The blocks outside the structure that are not spared.
std::vector<bool> doomed_blocks(const ir::Context& context, const Spared& spared) {
  const auto& constructs = context.get<Constructs>();
  std::vector<bool> doomed(context.blocks().size());
  for (const BlockId block : context.blocks()) {
    doomed[block] = constructs.sound(context.block(block).function) && !constructs.in_structure(block) &&
                    !spared(context[context.block(block).all.first]);
    assert(!(doomed[block] && context.get<Dominators>().contains(block)) && "no reachable block is dropped");
  }
  return doomed;
}

// A spared block cannot branch to one that goes. The validator judges a cycle of spared blocks by where it is entered,
// so once a way into them is lost, their cycles and constructs are cut as well.
void cut_off_spared_blocks(ir::Editor& editor, ir::FunctionId function, const std::vector<bool>& doomed) {
  const ir::Context& context = editor.context();
  const auto is_spared = [&](BlockId block) {
    return !doomed[block] && !context.get<Constructs>().in_structure(block);
  };
  const auto leads_to = [&](BlockId block, const auto& accepts) {
    bool found = false;
    for (const BlockId to : context.get<analysis::Cfg>().successors(block)) found = found || accepts(to);
    context.merge_instruction(block).for_each_id(
        [&](Id label) { found = found || accepts(context.block_labelled(label)); });
    return found;
  };
  const auto loses_target = [&](BlockId block) { return leads_to(block, [&](BlockId to) { return doomed[to]; }); };

  bool entry_lost = false;
  for (const BlockId block : context.function(function).blocks)
    entry_lost = entry_lost || ((doomed[block] || loses_target(block)) && leads_to(block, is_spared));
  for (const BlockId block : context.function(function).blocks) {
    if (!is_spared(block)) continue;
    const bool shapes_flow =
        context.block(block).merge.valid() || leads_to(block, [&](BlockId to) { return to <= block && is_spared(to); });
    if (!loses_target(block) && !(entry_lost && shapes_flow)) continue;
    editor.remove(context.block(block).merge);
    editor.replace(context.block(block).terminator, ir::statement(Op::OpUnreachable));
  }
}

void repair_blocks(ir::Editor& editor, const Spared& spared) {
  const ir::Context& context = editor.context();
  const std::vector<bool> doomed = doomed_blocks(context, spared);
  for (const ir::FunctionId function : context.functions()) {
    if (!context.get<Constructs>().sound(function)) continue;
    order_blocks(editor, function);
    cut_off_spared_blocks(editor, function, doomed);
  }
}

void repair_uses(ir::Editor& editor, Placeholder kind, const Spared& spared) {
  const ir::Context& context = editor.context();
  const std::vector<bool> doomed = doomed_blocks(context, spared);
  UseRepair repair(editor, kind, doomed);
  for (const BlockId block : context.blocks())
    if (!doomed[block] && context.get<Constructs>().sound(context.block(block).function)) repair.repair_block(block);
  repair.finish();
}

// Comes after `repair_uses`, which needs the definitions, and whose new phis list every predecessor.
void drop_doomed_blocks(ir::Editor& editor, const Spared& spared) {
  const ir::Context& context = editor.context();
  const std::vector<bool> doomed = doomed_blocks(context, spared);
  for (const BlockId block : context.blocks()) {
    if (doomed[block]) {
      editor.remove(context.block(block).all);
      continue;
    }
    for (const Index phi : context.phis(block)) {
      for (size_t input = ir::Phi(context[phi]).count(); input-- > 0;) {
        const BlockId from = context.block_labelled(ir::Phi(context[phi]).parent(input));
        if (from.valid() && doomed[from]) editor.modify(phi).erase_operands(2 * input, 2);
      }
    }
  }
}

}  // namespace

ir::Module repair_control_flow(ir::Module module, Placeholder kind, const Spared& spared) {
  auto context = std::make_unique<ir::Context>(std::move(module));
  const auto run = [&](const std::function<void(ir::Editor&)>& step) {
    ir::Editor editor(*context);
    step(editor);
    if (editor.changed()) context = std::make_unique<ir::Context>(editor.finish());
  };
  run([&](ir::Editor& editor) { repair_blocks(editor, spared); });
  run([&](ir::Editor& editor) { repair_uses(editor, kind, spared); });
  run([&](ir::Editor& editor) { drop_doomed_blocks(editor, spared); });
  return std::move(*context).release();
}

}  // namespace spvshrink::transform
