#pragma once

#include "reduce/opportunity.h"

// What the finders that take members out of a struct, or elements out of an array, share.
namespace spvshrink::reduce {

// One opportunity for each operand of `list` that is `wanted`. It blanks the operand, so that the places of the others
// stay put, and has `edit` called on the list.
void offer_blanks(const ir::Context& context, ir::Index list, const std::vector<bool>& wanted, BatchEdit edit,
                  Opportunities& found);

// The places of the blanked operands, in order.
std::vector<uint32_t> blanked_places(const ir::Instruction& list);

// Where an element ends up once those at the sorted places are gone.
uint64_t place_without(const std::vector<uint32_t>& gone, uint64_t place);

void erase_places(ir::Instruction& list, const std::vector<uint32_t>& gone);

// Takes the elements out of every value of the type that lists them, and renumbers the constant indices into it. An
// index past the `left` that remain becomes the last.
void remove_elements(ir::Editor& editor, ir::Id type, const std::vector<uint32_t>& gone, size_t left);

}  // namespace spvshrink::reduce
