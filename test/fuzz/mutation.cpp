#include "fuzz/mutation.h"

#include "ir/validator.h"

namespace spvshrink::fuzz {
namespace {

// Breaks a rule that the grammar does not know of.
void break_a_rule(Mutation& mutation) {
  const ir::Context& context = mutation.context();
  const ir::Index victim = mutation.any_instruction();
  const ir::Instruction& other = context[mutation.any_instruction()];
  const ir::Id stranger = mutation.one_of({other.result, other.result, other.result, context[victim].result,
                                           ir::Id{context.id_limit()}, ir::Id{UINT32_MAX}});
  const size_t operand = mutation.below(context[victim].size());
  switch (mutation.below(8)) {
    case 0:
      return mutation.remove(victim);
    case 1:
      return mutation.move_before(mutation.any_instruction(), victim);
    case 2:
      mutation.insert_before(
          victim, {other.opcode, other.type, other.result == ir::Id::None ? ir::Id::None : mutation.fresh_id(),
                   other.operands});
      return;
    case 3:
      mutation.modify(victim).opcode = other.opcode;
      return;
    case 4:
      return mutation.modify(victim).erase_operands(operand, mutation.one_of<size_t>({1, SIZE_MAX}));
    case 5:
      if (context[victim].size() != 0)
        mutation.modify(victim).operands[operand].word = mutation.one_of({0U, 1U, 33U, 64U, 1U << 31, UINT32_MAX});
      return;
    default:
      if (stranger != ir::Id::None)
        mutation.modify(victim).map_ids([&](ir::Id id) { return mutation.one_in(2) ? stranger : id; });
  }
}

ir::Module after_edit(ir::Module module, std::mt19937& random, const std::function<void(Mutation&)>& edit) {
  const ir::Context context(std::move(module));
  Mutation mutation(context, random);
  edit(mutation);
  return mutation.finish();
}

void change_a_block(Mutation& mutation) {
  if (mutation.context().blocks().empty()) return;
  const ir::BlockId block(mutation.below(mutation.context().blocks().size()));
  (mutation.one_in(2) ? mutate_control_flow : mutate_values)(mutation, block);
}

ir::Module reshaped(const ir::Module& module, std::mt19937& random) {
  return after_edit(after_edit(module, random, change_a_block), random, refit_phis);
}

}  // namespace

ir::Index Mutation::pick(const std::function<bool(ir::Index)>& accepted) {
  std::vector<ir::Index> choices;
  for (const ir::Index index : context().instructions())
    if (accepted(index)) choices.push_back(index);
  return choices.empty() ? ir::Index() : choices[below(choices.size())];
}

ir::Index Mutation::place_in(ir::BlockId block) {
  const ir::Index last = context().block(block).end_of_code();
  ir::Index first = last;
  while (first > context().block(block).body().first && !context()[first.previous()].is(ir::Op::OpPhi) &&
         !context()[first.previous()].is(ir::Op::OpVariable))
    first = first.previous();
  return ir::Index(first + below(last - first + 1));
}

ir::Id Mutation::value_for(ir::Index user, ir::Id type) {
  const bool wants_local = !one_in(3);
  const ir::Index value = pick([&](ir::Index index) {
    const ir::FunctionId home = context().function_of(index);
    return index < user && context()[index].type == type && !context()[index].is(ir::Op::OpFunction) &&
           (home == context().function_of(user) || (!home.valid() && !wants_local));
  });
  return context()[value].result != ir::Id::None ? context()[value].result : undef(type);
}

ir::Module mutated(const ir::Module& module, std::mt19937& random) {
  // Validating costs little beside what a target does with a module, so it pays to try again.
  constexpr int kTries = 6;
  ir::Module result = module;
  const bool stays_valid = random() % 4 != 0 && ir::validate(ir::serialize(module));
  for (auto changes = 1 + random() % 4; changes > 0; --changes) {
    if (!stays_valid) {
      result = random() % 4 == 0 ? reshaped(result, random) : after_edit(std::move(result), random, break_a_rule);
      continue;
    }
    for (int tries = 0; tries < kTries; ++tries) {
      ir::Module next = reshaped(result, random);
      if (!ir::validate(ir::serialize(next))) continue;
      result = std::move(next);
      break;
    }
  }
  result.generator = static_cast<uint32_t>(random());
  return result;
}

}  // namespace spvshrink::fuzz
