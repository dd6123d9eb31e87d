
#include "reduce/opportunity.h"
#include "transform/idioms.h"
#include "transform/interface.h"

namespace spvshrink::reduce {
namespace {

ir::Id add_variable_for(Draft& draft, ir::Index index, spv::StorageClass storage) {
  const ir::Context& context = draft.context();
  const ir::Instruction& chain = context[index];
  const ir::Id pointee = ir::pointee_type(context, chain.type);
  if (storage == spv::StorageClass::Function) return draft.add_local_variable(context.function_of(index), pointee);
  if (storage == ir::storage_class_of(context, chain.result))
    return transform::add_variable_like(draft, ir::AccessChain(chain).base(), storage, pointee);
  return transform::add_output_variable(draft, pointee);
}

void replace_by_variable(Draft& draft, ir::Index index, spv::StorageClass storage) {
  if (draft.claim(index)) transform::bypass(draft, index, add_variable_for(draft, index, storage));
}

}  // namespace

// Some storage classes hold only structs, so a variable of the function is offered as well, and for a store
// that has to stay visible, an output.
Opportunities find_chains_to_variables(const ir::Context& context) {
  Opportunities found;
  for (const ir::Index index : context.code()) {
    const ir::Instruction& chain = context[index];
    if (!ir::is_access_chain(chain.opcode) || !context.block_of(index).valid() ||
        !context.definition(ir::AccessChain(chain).base()).is(ir::Op::OpVariable))
      continue;
    const auto offer = [&](uint8_t tier, spv::StorageClass storage) {
      found.push_back({key_of(chain, tier), 2,
                       [index, storage](Draft& draft) { replace_by_variable(draft, index, storage); }, tier});
    };
    const spv::StorageClass own = ir::storage_class_of(context, chain.result);
    offer(0, own);
    if (own != spv::StorageClass::Function) offer(1, spv::StorageClass::Function);
    if (own != spv::StorageClass::Output && transform::is_stored_to(context, chain.result))
      offer(2, spv::StorageClass::Output);
  }
  return found;
}

}  // namespace spvshrink::reduce
