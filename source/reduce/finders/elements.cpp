#include "reduce/finders/elements.h"

#include <algorithm>
#include <unordered_map>

#include "analysis/memory/composite_accesses.h"
#include "ir/queries.h"
#include "support/hash.h"

namespace spvshrink::reduce {

void offer_blanks(const ir::Context& context, ir::Index list, const std::vector<bool>& wanted, BatchEdit edit,
                  Opportunities& found) {
  // Counted by what they name, since places shift when an earlier one goes.
  std::unordered_map<ir::Id, uint32_t> seen;
  for (uint32_t place = 0; place < context[list].size(); ++place) {
    const ir::Id entry = context[list].id(place);
    const uint32_t repeat = seen[entry]++;
    if (!wanted[place]) continue;
    found.push_back(
        {key_of(context[list], static_cast<uint32_t>(hash_combine(hash_combine(1, ir::raw(entry)), repeat))), 1,
         [list, place, edit](Draft& draft) {
           draft.modify(list).operands[place] = ir::Id::None;
           if (draft.claim(list)) draft.batch(edit, list);
         }});
    if (const ir::Index value = context.index_of(entry); repeat == 0 && ir::is_constant(context[value].opcode))
      found.back().takes = {value, value.next()};
  }
}

std::vector<uint32_t> blanked_places(const ir::Instruction& list) {
  std::vector<uint32_t> places;
  for (uint32_t place = 0; place < list.size(); ++place)
    if (list.id(place) == ir::Id::None) places.push_back(place);
  return places;
}

uint64_t place_without(const std::vector<uint32_t>& gone, uint64_t place) {
  return place - static_cast<uint64_t>(std::lower_bound(gone.begin(), gone.end(), place) - gone.begin());
}

void erase_places(ir::Instruction& list, const std::vector<uint32_t>& gone) {
  ir::Operands kept;
  for (uint32_t place = 0; place < list.size(); ++place)
    if (!std::binary_search(gone.begin(), gone.end(), place)) kept.push_back(list.operands[place]);
  list.operands = std::move(kept);
}

void remove_elements(ir::Editor& editor, ir::Id type, const std::vector<uint32_t>& gone, size_t left) {
  const ir::Context& context = editor.context();
  for (const ir::Use& use : context.uses(type))
    if (analysis::lists_constituents(context[use.user].opcode)) erase_places(editor.modify(use.user), gone);
  for (const auto& access : context.get<analysis::CompositeAccesses>().of(type)) {
    if (!access.element) continue;
    const uint64_t place = std::min<uint64_t>(place_without(gone, *access.element), left - 1);
    if (place == *access.element) continue;
    ir::Operand& index = editor.modify(access.user).operands[access.operand];
    index = index.is_id() ? ir::Operand(editor.constant(context.type_of(index.id()), place)) : ir::literal(place);
  }
}

}  // namespace spvshrink::reduce
