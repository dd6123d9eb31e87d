#include <set>

#include "reduce/opportunity.h"
#include "transform/signature.h"

namespace spvshrink::reduce {
namespace {

// A subject is a parameter, or an OpFunction for its result.
void drop_signature_parts(Draft& draft, std::span<const ir::Index> subjects) {
  const ir::Context& context = draft.context();
  const std::set<ir::Index> dropped(subjects.begin(), subjects.end());
  for (const ir::Index subject : subjects) {
    const ir::FunctionId function = context.function_of(subject);
    const ir::Function& shape = context.function(function);
    if (!draft.claim(shape.all.first)) continue;
    std::vector<bool> parameters;
    for (const ir::Index parameter : shape.parameters) parameters.push_back(dropped.contains(parameter));
    transform::change_signature(draft, function, parameters, dropped.contains(shape.all.first), draft.placeholders());
  }
}

}  // namespace

Opportunities find_signature_parts(const ir::Context& context) {
  Opportunities found;
  const auto offer = [&](ir::Index part) { found.push_back(batched(context, part, 1, drop_signature_parts)); };
  for (const ir::FunctionId function : context.functions()) {
    if (!transform::has_free_signature(context, function)) continue;
    const ir::Function& shape = context.function(function);
    if (transform::can_drop_result(context, function)) offer(shape.all.first);
    for (size_t number = 0; number < shape.parameters.size(); ++number)
      if (transform::can_drop_parameter(context, function, number)) offer(shape.parameters[number]);
  }
  return found;
}

}  // namespace spvshrink::reduce
