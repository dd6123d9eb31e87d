#include "fuzz/mutation.h"

namespace spvshrink::fuzz {
namespace {

// A value that is global or comes before `place` in its function.
ir::Index earlier_value(Mutation& mutation, ir::Index place) {
  const ir::Context& context = mutation.context();
  const bool may_be_global = mutation.one_in(3);
  return mutation.pick([&](ir::Index index) {
    const ir::FunctionId home = context.function_of(index);
    return index < place && context[index].type != ir::Id::None && !context[index].is(ir::Op::OpFunction) &&
           (home == context.function_of(place) || (may_be_global && !home.valid()));
  });
}

void swap_operands(Mutation& mutation, ir::Index user) {
  mutation.modify(user).map_ids([&](ir::Id id) {
    const ir::Id type = mutation.context().type_of(id);
    return type != ir::Id::None && mutation.one_in(2) ? mutation.value_for(user, type) : id;
  });
}

void repeat_instruction(Mutation& mutation, ir::Index place) {
  const ir::Context& context = mutation.context();
  ir::Instruction copy = context[mutation.pick([&](ir::Index index) {
    const ir::BlockId block = context.block_of(index);
    return block.valid() && index != context.block(block).all.first && index < context.block(block).end_of_code();
  })];
  if (copy.result != ir::Id::None) copy.result = mutation.fresh_id();
  mutation.insert_before(place, std::move(copy));
}

// Passes a value through a new variable, so that it has a use and memory has a flow.
void store_and_load(Mutation& mutation, ir::BlockId block, ir::Index place, const ir::Instruction& value) {
  const ir::Id variable = mutation.add_local_variable(mutation.context().block(block).function, value.type);
  ir::Builder code(mutation, place);
  code.emit(ir::statement(ir::Op::OpStore, {variable, value.result}));
  code.value(ir::Op::OpLoad, value.type, {variable});
}

void add_call(Mutation& mutation, ir::Index place) {
  const ir::Context& context = mutation.context();
  const ir::Function& callee = context.function(ir::FunctionId(mutation.below(context.functions().size())));
  ir::Operands operands{callee.id};
  for (const ir::Index parameter : callee.parameters)
    operands.emplace_back(mutation.value_for(place, context[parameter].type));
  ir::Builder(mutation, place).value(ir::Op::OpFunctionCall, context.type_of(callee.id), std::move(operands));
}

void describe(Mutation& mutation, ir::Id subject) {
  if (mutation.one_in(2)) {
    const auto decoration = mutation.one_of({spv::Decoration::RelaxedPrecision, spv::Decoration::Volatile});
    return mutation.add_global(ir::statement(ir::Op::OpDecorate, {subject, ir::literal(decoration)}));
  }
  ir::Instruction name = ir::statement(ir::Op::OpName, {subject});
  ir::append_string(name.operands, "n");
  mutation.add_global(std::move(name));
}

}  // namespace

void mutate_values(Mutation& mutation, ir::BlockId block) {
  const ir::Context& context = mutation.context();
  const ir::Range<ir::Index> all = context.block(block).all;
  const ir::Index place = mutation.place_in(block);
  const ir::Instruction& value = context[earlier_value(mutation, place)];
  if (value.result == ir::Id::None) return swap_operands(mutation, place);
  switch (mutation.below(10)) {
    case 0:
      return repeat_instruction(mutation, place);
    case 1:
      return store_and_load(mutation, block, place, value);
    case 2:
      return add_call(mutation, place);
    case 3:
      return describe(mutation, mutation.one_of({value.result, value.type, context.block(block).label}));
    case 4:
      mutation.insert_before(ir::Index(all.first + mutation.below(all.size())), ir::statement(ir::Op::OpNoLine));
      return;
    case 5:
      ir::Builder(mutation, place).value(ir::Op::OpCopyObject, value.type, {value.result});
      return;
    case 6: {
      // Its operands come when phis are refitted.
      const ir::Id phi = mutation.insert_after(all.first, {ir::Op::OpPhi, value.type, mutation.fresh_id()}).result;
      if (mutation.one_in(2)) store_and_load(mutation, block, place, {ir::Op::OpPhi, value.type, phi});
      return;
    }
    default:
      swap_operands(mutation, ir::Index(all.first + mutation.below(all.size())));
  }
}

}  // namespace spvshrink::fuzz
