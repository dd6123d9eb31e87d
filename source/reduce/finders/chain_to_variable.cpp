#include "ir/queries.h"
#include "reduce/opportunity.h"
#include "transform/interface.h"

namespace spvshrink::reduce {
namespace {

void replace_by_variable(Draft& draft, ir::Index index, spv::StorageClass storage) {
  const ir::Context& context = draft.context();
  const ir::Instruction& chain = context[index];
  if (!draft.claim(index)) return;
  const ir::Id pointee = ir::pointee_type(context, chain.type);
  draft.replace_uses(chain.result, storage == spv::StorageClass::Function
                                       ? draft.add_local_variable(context.function_of(index), pointee)
                                       : transform::add_variable_like(draft, chain.id(0), storage, pointee));
  draft.remove(index);
}

}  // namespace

// Some storage classes hold only structs, so a variable of the function is offered as well.
Opportunities find_chains_to_variables(const ir::Context& context) {
  Opportunities found;
  for (const ir::Index index : context.code()) {
    const ir::Instruction& chain = context[index];
    if (!ir::is_access_chain(chain.opcode) || !context.block_of(index).valid() ||
        !context.definition(chain.id(0)).is(ir::Op::OpVariable))
      continue;
    const auto offer = [&](uint8_t tier, spv::StorageClass storage) {
      found.push_back({key_of(chain, tier), 2,
                       [index, storage](Draft& draft) { replace_by_variable(draft, index, storage); }, tier});
    };
    const spv::StorageClass own = ir::storage_class_of(context, chain.result);
    offer(0, own);
    if (own != spv::StorageClass::Function) offer(1, spv::StorageClass::Function);
  }
  return found;
}

}  // namespace spvshrink::reduce
