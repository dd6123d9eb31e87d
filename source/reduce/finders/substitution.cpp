#include "reduce/finders/substitution.h"
#include "transform/idioms.h"

namespace spvshrink::reduce {

Opportunity substitution(const ir::Context& context, ir::Index index, ir::Id value, uint8_t tier) {
  return {key_of(context[index], ir::raw(value)),
          1,
          [index, value](Draft& draft) {
            if (draft.resolve(value) != draft.context()[index].result && draft.claim(index))
              transform::bypass(draft, index, value);
          },
          tier,
          {index, index.next()}};
}

bool substitute_declaration(Draft& draft, ir::Index from, ir::Index to) {
  if (draft.removed(to) || !draft.claim(from)) return false;
  draft.claim(to);
  if (to > from) draft.move_before(from, to);
  transform::bypass(draft, from, draft.context()[to].result);
  return true;
}

Substitutes::Substitutes(const ir::Context& context) : context_(context), earlier_(context.size()) {
  for (const ir::Index index : context.section(ir::Section::Declarations))
    if (ir::is_fixed_constant(context[index].opcode))
      constants_.try_emplace(context[index].type, context[index].result);

  for (const ir::FunctionId function : context.functions()) {
    std::unordered_map<ir::Id, std::pair<ir::Id, ir::Id>> first_and_latest;
    for (const ir::Index index : context.function(function).all) {
      const ir::Instruction& value = context[index];
      if (value.type == ir::Id::None || value.is(ir::Op::OpFunction)) continue;
      auto& known = first_and_latest[value.type];
      earlier_[index] = known;
      if (ir::is_variable(value.opcode) || transform::is_plain_type(context, value.type))
        known = {known.first == ir::Id::None ? value.result : known.first, value.result};
    }
  }
}

ir::Id Substitutes::constant(ir::Id type) const {
  const auto found = constants_.find(type);
  return found != constants_.end() && transform::is_plain_type(context_, type) ? found->second : ir::Id::None;
}

std::vector<ir::Id> Substitutes::earlier_values(ir::Index index) const {
  std::vector<ir::Id> values;
  for (const ir::Id value : {earlier_[index].first, earlier_[index].second})
    if ((values.empty() || values[0] != value) && context_.get<analysis::Dominators>().available(value, index))
      values.push_back(value);
  return values;
}

}  // namespace spvshrink::reduce
