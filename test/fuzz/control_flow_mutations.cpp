#include <algorithm>
#include <map>

#include "fuzz/mutation.h"

namespace spvshrink::fuzz {
namespace {

using ir::Op;

// Any block of the same function but its first.
ir::BlockId any_later_block(Mutation& mutation, ir::BlockId block) {
  const ir::Context& context = mutation.context();
  const auto blocks = context.function(context.block(block).function).blocks;
  const size_t number = blocks.size() == 1 ? 0 : 1 + mutation.below(blocks.size() - 1);
  return ir::BlockId(blocks.first + number);
}

ir::Id any_target(Mutation& mutation, ir::BlockId block) {
  return mutation.context().block(any_later_block(mutation, block)).label;
}

ir::Id any_condition(Mutation& mutation, ir::Index user) { return mutation.value_for(user, mutation.bool_type()); }

ir::Instruction fork_between(Mutation& mutation, ir::Index place, ir::Id one, ir::Id other) {
  if (mutation.one_in(2)) std::swap(one, other);
  return ir::statement(Op::OpBranchConditional, {any_condition(mutation, place), one, other});
}

// Goes on to `next`, to anywhere else, or to either.
ir::Instruction any_ending(Mutation& mutation, ir::BlockId block, ir::Index place, ir::Id next) {
  const ir::Context& context = mutation.context();
  const ir::Id returned = context.type_of(context.function(context.block(block).function).id);
  switch (mutation.below(8)) {
    case 0:
      return context.definition(returned).is(Op::OpTypeVoid)
                 ? ir::statement(Op::OpReturn)
                 : ir::statement(Op::OpReturnValue, {mutation.value_for(place, returned)});
    case 1:
      return ir::statement(mutation.one_of({Op::OpUnreachable, Op::OpKill}));
    case 2:
      return ir::make_branch(any_target(mutation, block));
    case 3:
      return fork_between(mutation, place, next, any_target(mutation, block));
    default:
      return ir::make_branch(next);
  }
}

// Cuts the block in two and puts a construct, or blocks that nothing reaches, in between.
void insert_construct(Mutation& mutation, ir::BlockId block) {
  const ir::Index place = mutation.place_in(block);
  const ir::Id first = mutation.fresh_id();
  const ir::Id second = mutation.fresh_id();
  const ir::Id rest = mutation.fresh_id();
  ir::Builder code(mutation, place);
  const auto add_block = [&](ir::Id label, ir::Id next) {
    code.emit(ir::make_label(label));
    code.emit(any_ending(mutation, block, place, next));
  };
  const size_t kind = mutation.below(5);
  if (kind < 2) {
    const ir::Id header = mutation.fresh_id();
    const bool is_own_continue = mutation.one_in(4);
    code.emit(ir::make_branch(header));
    code.emit(ir::make_label(header));
    code.emit(ir::statement(Op::OpLoopMerge, {rest, is_own_continue ? header : second, ir::literal(0)}));
    code.emit(mutation.one_in(2) ? ir::make_branch(first) : fork_between(mutation, place, first, rest));
    add_block(first, second);
    code.emit(ir::make_label(second));
    code.emit(mutation.one_in(2) ? ir::make_branch(header) : fork_between(mutation, place, header, rest));
  } else {
    if (kind != 4) code.emit(ir::statement(Op::OpSelectionMerge, {rest, ir::literal(0)}));
    const ir::Id other = mutation.one_of({second, second, rest, first});
    code.emit(kind == 2   ? fork_between(mutation, place, first, other)
              : kind == 3 ? ir::statement(Op::OpSwitch, {mutation.value_for(place, mutation.int_type(32, true)),
                                                         mutation.one_of({first, rest}), ir::literal(1), first,
                                                         ir::literal(2), other})
                          : ir::make_branch(mutation.one_of({first, rest})));
    add_block(first, mutation.one_of({rest, second}));
    add_block(second, rest);
  }
  code.emit(ir::make_label(rest));
}

void retarget(Mutation& mutation, ir::BlockId block, ir::Index index) {
  mutation.modify(index).map_ids([&](ir::Id id) {
    return mutation.context().block_labelled(id).valid() && mutation.one_in(2) ? any_target(mutation, block) : id;
  });
}

}  // namespace

void mutate_control_flow(Mutation& mutation, ir::BlockId block) {
  const ir::Context& context = mutation.context();
  const ir::Block& parts = context.block(block);
  const ir::Id successor = context.terminator(block).id(0);
  switch (mutation.below(8)) {
    case 0:
      return retarget(mutation, block, parts.terminator);
    case 1:
      return retarget(mutation, block, parts.merge.valid() ? parts.merge : parts.terminator);
    case 2:
      mutation.remove(parts.merge);
      return mutation.replace(parts.terminator,
                              any_ending(mutation, block, parts.terminator, any_target(mutation, block)));
    case 3:
      if (context.terminator(block).is(Op::OpBranch))
        mutation.replace(parts.terminator,
                         fork_between(mutation, parts.terminator, successor, any_target(mutation, block)));
      return;
    case 4: {
      const ir::Index place = context.block(any_later_block(mutation, block)).all.limit;
      for (const ir::Index index : parts.all) mutation.move_before(place, index);
      return;
    }
    default:
      insert_construct(mutation, block);
  }
}

void refit_phis(Mutation& mutation) {
  const ir::Context& context = mutation.context();
  std::map<ir::Id, std::vector<ir::BlockId>> predecessors;
  for (const ir::BlockId block : context.blocks()) {
    context.terminator(block).for_each_id([&](ir::Id target) {
      std::vector<ir::BlockId>& known = predecessors[target];
      if (known.empty() || known.back() != block) known.push_back(block);
    });
  }
  for (const ir::BlockId block : context.blocks()) {
    for (const ir::Index phi : context.phis(block)) {
      const ir::Instruction& old = context[phi];
      ir::Operands pairs;
      for (const ir::BlockId from : predecessors[context.block(block).label]) {
        const ir::Block& parent = context.block(from);
        const auto named = std::find(old.operands.begin(), old.operands.end(), ir::Operand(parent.label));
        const bool is_known = named != old.operands.end() && named != old.operands.begin();
        pairs.push_back(is_known ? named[-1] : ir::Operand(mutation.value_for(parent.terminator, old.type)));
        pairs.emplace_back(parent.label);
      }
      mutation.modify(phi).operands = std::move(pairs);
    }
  }
}

}  // namespace spvshrink::fuzz
