#include <algorithm>
#include <numeric>

#include "analysis/memory/composite_accesses.h"
#include "ir/queries.h"
#include "reduce/finders/elements.h"
#include "transform/constants.h"

namespace spvshrink::reduce {
namespace {

void set_array_length(Draft& draft, ir::Index array, size_t length) {
  // The length must be declared ahead of the array, so it is a new constant even if there is an equal one further on.
  ir::Instruction constant = draft.context().definition(ir::ArrayType(draft.context()[array]).length());
  constant.result = draft.fresh_id();
  transform::set_scalar_bits(constant, length);
  draft.modify(array).operands[ir::ArrayType::length_at] = draft.insert_before(array, std::move(constant)).result;
  draft.merge_duplicates();
}

// The first value of the type that lists its elements, if any.
ir::Index first_listing(const ir::Context& context, ir::Id type) {
  for (const ir::Use& use : context.uses(type))
    if (analysis::lists_constituents(context[use.user].opcode)) return use.user;
  return {};
}

bool is_long_array(const ir::Context& context, ir::Index index) {
  return context[index].is(ir::Op::OpTypeArray) && ir::element_count(context, context[index].result).value_or(0) > 1;
}

void shorten_to_one(Draft& draft, ir::Index array) {
  const ir::Context& context = draft.context();
  std::vector<uint32_t> gone(std::max<size_t>(context[first_listing(context, context[array].result)].size(), 1) - 1);
  std::iota(gone.begin(), gone.end(), 1);
  remove_elements(draft, context[array].result, gone, 1);
  set_array_length(draft, array, 1);
}

void drop_blanked_elements(Draft& draft, std::span<const ir::Index> listings) {
  const ir::Context& context = draft.context();
  for (const ir::Index index : listings) {
    const ir::Instruction& listing = context[index];
    std::vector<uint32_t> gone = blanked_places(draft.current(index));
    if (gone.size() == listing.size()) {
      draft.modify(index).operands.back() = listing.operands.back();
      gone.pop_back();
    }
    remove_elements(draft, listing.type, gone, listing.size() - gone.size());
    set_array_length(draft, context.index_of(listing.type), listing.size() - gone.size());
  }
}

}  // namespace

Opportunities find_arrays_to_shorten(const ir::Context& context) {
  Opportunities found;
  for (const ir::Index index : context.section(ir::Section::Declarations))
    if (is_long_array(context, index))
      found.push_back({key_of(context[index]), 1, [index](Draft& draft) { shorten_to_one(draft, index); }});
  return found;
}

Opportunities find_array_elements(const ir::Context& context) {
  Opportunities found;
  for (const ir::Index index : context.section(ir::Section::Declarations)) {
    if (!is_long_array(context, index)) continue;
    const ir::Index listing = first_listing(context, context[index].result);
    offer_blanks(context, listing, std::vector<bool>(context[listing].size(), true), drop_blanked_elements, found);
  }
  return found;
}

}  // namespace spvshrink::reduce
