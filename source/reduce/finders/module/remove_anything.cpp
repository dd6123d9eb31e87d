#include "reduce/opportunity.h"

namespace spvshrink::reduce {

// For modules that are broken to begin with, where the other finders decline.
Opportunities find_raw_removals(const ir::Context& context) {
  Opportunities found;
  for (const ir::Index index : context.instructions()) found.push_back(removal(context, index));
  return found;
}

}  // namespace spvshrink::reduce
