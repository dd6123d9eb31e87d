#include "ir/queries.h"
#include "reduce/finders/substitution.h"
#include "reduce/opportunity.h"

namespace spvshrink::reduce {
namespace {

// Offers to replace each operand that is a computed value by what `choose(draft, definition)` gives, if anything.
// No instruction demands a particular computed value, so any of the same type that dominates it will do.
Opportunities find_operands(const ir::Context& context, ir::Id (*choose)(Draft&, ir::Index)) {
  Opportunities found;
  for (const ir::Index user : context.code()) {
    if (!context.block_of(user).valid() || ir::is_debug_info(context, context[user])) continue;
    for (uint32_t operand = 0; operand < context[user].size(); ++operand) {
      const ir::Index definition = context.index_of(context[user].id(operand));
      if (!context.code().contains(definition) || context[definition].is(ir::Op::OpFunction) ||
          !transform::is_plain_type(context, context[definition].type))
        continue;
      found.push_back({key_of(context[user], operand), 0, [=](Draft& draft) {
                         if (const ir::Id value = choose(draft, definition); value != ir::Id::None)
                           draft.modify(user).operands[operand] = value;
                       }});
    }
  }
  return found;
}

}  // namespace

Opportunities find_operands_to_undef(const ir::Context& context) {
  return find_operands(
      context, [](Draft& draft, ir::Index definition) { return draft.placeholder(draft.context()[definition].type); });
}

Opportunities find_operands_to_constant(const ir::Context& context) {
  return find_operands(context, [](Draft& draft, ir::Index definition) {
    const ir::Id type = draft.context()[definition].type;
    const ir::Id known = draft.context().get<Substitutes>().constant(type);
    return known != ir::Id::None ? known : transform::placeholder(draft, type, transform::Placeholder::Zero);
  });
}

Opportunities find_operands_to_dominating_id(const ir::Context& context) {
  return find_operands(context, [](Draft& draft, ir::Index definition) {
    const std::vector<ir::Id> values = draft.context().get<Substitutes>().earlier_values(definition);
    return values.empty() ? ir::Id::None : values[0];
  });
}

}  // namespace spvshrink::reduce
