#include <algorithm>
#include <map>

#include "ir/queries.h"
#include "reduce/opportunity.h"
#include "transform/interface.h"

namespace spvshrink::reduce {
namespace {

bool is_seen_outside(spv::StorageClass storage) {
  return storage == spv::StorageClass::Output || storage == spv::StorageClass::StorageBuffer ||
         storage == spv::StorageClass::Uniform;
}

// The variable that the store goes to, or one like it that holds only the part stored to.
ir::Id whole_variable_for(Draft& draft, ir::Store store) {
  const ir::Context& context = draft.context();
  const ir::Instruction& pointer = context.definition(store.pointer());
  if (pointer.is(ir::Op::OpVariable)) return pointer.result;
  return transform::add_variable_like(draft, ir::AccessChain(pointer).base(),
                                      ir::storage_class_of(context, pointer.result), context.type_of(store.value()));
}

bool can_gather_others(const ir::Context& context, ir::Store store) {
  const ir::Instruction& pointer = context.definition(store.pointer());
  const ir::Instruction& base =
      ir::is_access_chain(pointer.opcode) ? context.definition(ir::AccessChain(pointer).base()) : pointer;
  return base.is(ir::Op::OpVariable) && is_seen_outside(ir::storage_class_of(context, base.result));
}

}  // namespace

// Stores to a function's own memory keep code alive only through a load that reaches a visible store. If one of them is
// redirected, the rest still need all that, or die. So all stores of a type go to one visible variable at once.
Opportunities find_stores_to_gather(const ir::Context& context) {
  std::map<ir::Id, std::vector<ir::Index>> stores_by_type;
  for (const ir::Index index : context.code())
    if (context[index].is(ir::Op::OpStore))
      stores_by_type[context.type_of(ir::Store(context[index]).value())].push_back(index);
  Opportunities found;
  for (const auto& entry : stores_by_type) {
    const std::vector<ir::Index>& stores = entry.second;
    const auto is_visible = [&](ir::Index index) { return can_gather_others(context, ir::Store(context[index])); };
    const auto visible = std::ranges::find_if(stores, is_visible);
    if (visible == stores.end() || std::ranges::all_of(stores, is_visible)) continue;
    found.push_back({key_of(context[*visible]), stores.size(), [stores, model = *visible](Draft& draft) {
                       const ir::Id variable = whole_variable_for(draft, ir::Store(draft.context()[model]));
                       for (const ir::Index store : stores)
                         draft.modify(store).operands[ir::Store::pointer_at] = variable;
                     }});
  }
  return found;
}

}  // namespace spvshrink::reduce
