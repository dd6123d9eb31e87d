#include "transform/one_invocation.h"

#include "reduce/opportunity.h"

namespace spvshrink::reduce {

Opportunities find_workgroups_to_shrink(const ir::Context& context) {
  for (const ir::Index index : context.section(ir::Section::Settings))
    if (transform::has_several_invocations(context[index]))
      return {{key_of(context[index]), 1, [](Draft& draft) { transform::keep_one_invocation(draft); }}};
  return {};
}

}  // namespace spvshrink::reduce
