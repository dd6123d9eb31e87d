#include <algorithm>
#include <tuple>

#include "ir/constants.h"
#include "reduce/finders/substitution.h"
#include "spirv/scalar.h"

namespace spvshrink::reduce {
namespace {

struct Bound {
  ir::Id type;
  uint64_t value;
  ir::Index index;
};

bool takes_a_bound(const ir::Instruction& user) {
  const std::optional<spirv::Comparison> comparison = spirv::comparison_of(user.opcode);
  return comparison ? comparison->less != comparison->greater : user.is(ir::Op::OpTypeArray);
}

// By type, and then by value.
std::vector<Bound> sorted_bounds(const ir::Context& context) {
  std::vector<Bound> bounds;
  for (const ir::Index index : context.section(ir::Section::Declarations)) {
    const ir::Instruction& constant = context[index];
    const std::optional<uint64_t> value = ir::constant_value(context, constant.result);
    if (value && std::ranges::any_of(context.uses(constant.result),
                                     [&](const ir::Use& use) { return takes_a_bound(context[use.user]); }))
      bounds.push_back({constant.type, *value, index});
  }
  std::stable_sort(bounds.begin(), bounds.end(), [](const Bound& a, const Bound& b) {
    return std::tie(a.type, a.value) < std::tie(b.type, b.value);
  });
  return bounds;
}

}  // namespace

// The search lets one failed substitute for a constant stand for all. That is wrong for the limit of a loop or the
// length of an array, which often only has to be large enough. So each is offered the next larger one.
Opportunities find_bounds_to_merge(const ir::Context& context) {
  const std::vector<Bound> bounds = sorted_bounds(context);
  Opportunities found;
  for (size_t at = 1; at < bounds.size(); ++at) {
    if (bounds[at - 1].type != bounds[at].type) continue;
    const ir::Index from = bounds[at - 1].index;
    const ir::Index to = bounds[at].index;
    found.push_back({key_of(context[from], ir::raw(context[to].result)), 1,
                     [from, to](Draft& draft) { substitute_declaration(draft, from, to); }});
  }
  return found;
}

}  // namespace spvshrink::reduce
