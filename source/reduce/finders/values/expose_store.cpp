#include "ir/queries.h"
#include "reduce/opportunity.h"
#include "transform/idioms.h"
#include "transform/interface.h"

namespace spvshrink::reduce {

// A store through a parameter keeps a value alive, at the price of a function, its call and a variable. An output does
// the same for less.
Opportunities find_stores_to_expose(const ir::Context& context) {
  Opportunities found;
  for (const ir::FunctionId function : context.functions()) {
    for (const ir::Index index : context.function(function).parameters) {
      const ir::Instruction& parameter = context[index];
      if (ir::storage_class_of(context, parameter.result) != spv::StorageClass::Function ||
          !transform::is_stored_to(context, parameter.result))
        continue;
      found.push_back({key_of(parameter), 1,
                       [from = parameter.result, type = ir::pointee_type(context, parameter.type)](Draft& draft) {
                         draft.replace_uses(from, transform::add_output_variable(draft, type));
                       }});
    }
  }
  return found;
}

}  // namespace spvshrink::reduce
