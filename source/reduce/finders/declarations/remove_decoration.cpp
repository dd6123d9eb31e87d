#include "reduce/opportunity.h"

namespace spvshrink::reduce {

Opportunities find_decorations(const ir::Context& context) {
  Opportunities found;
  for (const ir::Index index : context.section(ir::Section::Annotations)) found.push_back(removal(context, index));
  return found;
}

}  // namespace spvshrink::reduce
