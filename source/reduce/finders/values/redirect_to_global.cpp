#include <unordered_map>

#include "reduce/finders/substitution.h"
#include "reduce/opportunity.h"
#include "transform/idioms.h"

namespace spvshrink::reduce {

// A store into a function's own memory survives a compiler only through a load and a second store. Sent to a visible
// variable of its type, it needs neither.
Opportunities find_stores_to_redirect(const ir::Context& context) {
  std::unordered_map<ir::Id, ir::Id> visible;
  for (const ir::Index index : context.section(ir::Section::Declarations)) {
    const ir::Instruction& variable = context[index];
    const auto storage = ir::Variable(variable).storage();
    if (variable.is(ir::Op::OpVariable) &&
        (storage == spv::StorageClass::Output || storage == spv::StorageClass::StorageBuffer))
      visible.try_emplace(ir::pointee_type(context, variable.type), variable.result);
  }
  Opportunities found;
  for (const ir::Index index : context.code()) {
    const ir::Instruction& pointer = context[index];
    if (!context.block_of(index).valid() ||
        ir::storage_class_of(context, pointer.result) != spv::StorageClass::Function)
      continue;
    const auto target = visible.find(ir::pointee_type(context, pointer.type));
    if (target != visible.end() && transform::is_stored_to(context, pointer.result))
      found.push_back(substitution(context, index, target->second));
  }
  return found;
}

}  // namespace spvshrink::reduce
