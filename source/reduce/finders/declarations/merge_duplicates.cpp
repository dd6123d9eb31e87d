#include <set>

#include "reduce/opportunity.h"
#include "transform/duplicates.h"

namespace spvshrink::reduce {
namespace {

void merge_subjects(Draft& draft, std::span<const ir::Index> subjects) {
  const std::set<ir::Index> wanted(subjects.begin(), subjects.end());
  transform::merge_duplicates(draft, [&](ir::Index index) { return wanted.contains(index); });
}

}  // namespace

Opportunities find_duplicates(const ir::Context& context) {
  Opportunities found;
  for (const ir::Index index : transform::repeated_declarations(context))
    found.push_back(batched(context, index, 1, merge_subjects));
  return found;
}

}  // namespace spvshrink::reduce
