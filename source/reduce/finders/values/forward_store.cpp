#include "reduce/finders/substitution.h"
#include "reduce/opportunity.h"

namespace spvshrink::reduce {

// What comes between the two does not matter: a reduction need not keep the meaning.
Opportunities find_stores_to_forward(const ir::Context& context) {
  Opportunities found;
  std::unordered_map<ir::Id, ir::Id> last_stored;
  for (const ir::Index index : context.code()) {
    const ir::Instruction& access = context[index];
    if (access.is(ir::Op::OpFunction)) last_stored = {};
    if (access.is(ir::Op::OpStore)) last_stored[access.id(0)] = access.id(1);
    if (!access.is(ir::Op::OpLoad) || !last_stored.contains(access.id(0))) continue;
    const ir::Id value = last_stored[access.id(0)];
    if (context.type_of(value) == access.type && !context.definition(value).is(ir::Op::OpSampledImage) &&
        context.get<analysis::Dominators>().available(value, index))
      found.push_back(substitution(context, index, value));
  }
  return found;
}

}  // namespace spvshrink::reduce
