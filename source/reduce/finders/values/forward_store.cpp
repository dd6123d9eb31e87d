#include "reduce/finders/substitution.h"
#include "reduce/opportunity.h"

namespace spvshrink::reduce {

// What comes between the two does not matter: a reduction need not keep the meaning.
Opportunities find_stores_to_forward(const ir::Context& context) {
  Opportunities found;
  std::unordered_map<ir::Id, ir::Id> last_stored;
  for (const ir::Index index : context.code()) {
    const ir::Instruction& access = context[index];
    const ir::Id pointer = ir::MemoryAccess(access).pointer();
    if (access.is(ir::Op::OpFunction)) last_stored = {};
    if (access.is(ir::Op::OpStore)) last_stored[pointer] = ir::Store(access).value();
    if (!access.is(ir::Op::OpLoad) || !last_stored.contains(pointer)) continue;
    const ir::Id value = last_stored[pointer];
    if (context.type_of(value) == access.type && !context.definition(value).is(ir::Op::OpSampledImage) &&
        context.get<analysis::Dominators>().available(value, index))
      found.push_back(substitution(context, index, value));
  }
  return found;
}

}  // namespace spvshrink::reduce
