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
  for (const ir::Index index : context.section(ir::Section::Declarations))
    if (transform::earlier_duplicate(context, index).valid())
      found.push_back({key_of(context[index]), 1, [index](Draft& draft) { draft.batch(merge_subjects, index); }});
  return found;
}

}  // namespace spvshrink::reduce
