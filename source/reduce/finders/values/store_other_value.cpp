#include <unordered_map>

#include "analysis/control/cfg.h"
#include "ir/queries.h"
#include "reduce/opportunity.h"

namespace spvshrink::reduce {
namespace {

using ir::Op;

void store_after(Draft& draft, ir::Index store, ir::Index value) {
  const ir::Context& context = draft.context();
  ir::Index place = value.next();
  while (context[place].is(Op::OpPhi)) place = place.next();
  draft.remove(store);
  draft.insert_before(place, ir::statement(Op::OpStore, {ir::Store(context[store]).pointer(), context[value].result}));
}

}  // namespace

// A value that must stay alive may reach an output by a long way: through memory, as an index, or as a condition.
// Stored where it is computed, it needs none of that. Each value is offered the last visible store of its type.
Opportunities find_other_values_to_store(const ir::Context& context) {
  std::unordered_map<ir::Id, ir::Index> last_store;
  for (const ir::Index index : context.code()) {
    const ir::Store store(context[index]);
    if (context[index].is(Op::OpStore) && ir::storage_class_of(context, store.pointer()) != spv::StorageClass::Function)
      last_store[context.type_of(store.value())] = index;
  }
  Opportunities found;
  for (const ir::Index index : context.code()) {
    const ir::Instruction& value = context[index];
    const auto store = last_store.find(value.type);
    if (store == last_store.end() || !context.block_of(index).valid() || value.is(Op::OpLoad)) continue;
    const ir::Store old(context[store->second]);
    if (old.value() != value.result && context.get<analysis::Dominators>().available(old.pointer(), index))
      found.push_back(
          {key_of(value), 1, [store = store->second, index](Draft& draft) { store_after(draft, store, index); }});
  }
  return found;
}

}  // namespace spvshrink::reduce
