#include "ir/queries.h"
#include "reduce/opportunity.h"

namespace spvshrink::reduce {
namespace {

// The new variable takes over from the one that the chain starts at, with its decorations and its place in interfaces.
void replace_by_variable(Draft& draft, ir::Index index) {
  const ir::Context& context = draft.context();
  const ir::Instruction& chain = context[index];
  const spv::StorageClass storage = ir::storage_class_of(context, chain.result);
  const ir::Instruction variable{ir::Op::OpVariable, chain.type, draft.fresh_id(), {ir::literal(storage)}};
  draft.replace_uses(chain.result, variable.result);
  draft.remove(index);
  if (storage == spv::StorageClass::Function) {
    draft.insert_after(context.block(context.function(context.function_of(index)).blocks.first).all.first, variable);
    return;
  }
  draft.add_global(variable);
  draft.copy_decorations(chain.id(0), variable.result);
  for (const ir::Use& use : context.uses(chain.id(0))) {
    if (!context.section(ir::Section::Settings).contains(use.user)) break;
    draft.modify(use.user).operands.emplace_back(variable.result);
  }
}

}  // namespace

Opportunities find_chains_to_variables(const ir::Context& context) {
  Opportunities found;
  for (const ir::Index index : context.code())
    if (ir::is_access_chain(context[index].opcode) && context.block_of(index).valid() &&
        context.definition(context[index].id(0)).is(ir::Op::OpVariable))
      found.push_back({key_of(context[index]), 2, [index](Draft& draft) { replace_by_variable(draft, index); }});
  return found;
}

}  // namespace spvshrink::reduce
