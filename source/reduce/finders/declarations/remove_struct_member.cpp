#include <algorithm>

#include "analysis/memory/composite_accesses.h"
#include "ir/queries.h"
#include "reduce/finders/elements.h"

namespace spvshrink::reduce {
namespace {

using analysis::CompositeAccesses;
using ir::Op;

// Other instructions prescribe the struct that they return, as OpIAddCarry does, or index it in ways of their own.
bool has_free_layout(const ir::Context& context, ir::Id type) {
  return std::ranges::all_of(context.uses(type), [&](const ir::Use& use) {
    const Op opcode = context[use.user].opcode;
    if (use.operand != ir::Use::kType)
      return ir::is_type(context[use.user]) || ir::describes_first_operand(opcode) || opcode == Op::OpGroupDecorate;
    return analysis::lists_constituents(opcode) || opcode == Op::OpLoad || opcode == Op::OpUndef ||
           opcode == Op::OpConstantNull || opcode == Op::OpPhi || opcode == Op::OpSelect ||
           opcode == Op::OpCopyObject || opcode == Op::OpCompositeExtract || opcode == Op::OpCompositeInsert ||
           opcode == Op::OpFunction || opcode == Op::OpFunctionParameter || opcode == Op::OpFunctionCall;
  });
}

void remove_blanked_members(Draft& draft, std::span<const ir::Index> structs) {
  const ir::Context& context = draft.context();
  for (const ir::Index index : structs) {
    const std::vector<uint32_t> gone = blanked_places(draft.current(index));
    erase_places(draft.modify(index), gone);
    remove_elements(draft, context[index].result, gone, draft.current(index).size());
    for (const ir::Use& use : context.uses(context[index].result)) {
      if (!ir::describes_member(context[use.user].opcode)) continue;
      const uint32_t member = ir::Description(context[use.user]).member();
      draft.modify(use.user).operands[ir::Description::member_at] = ir::literal(place_without(gone, member));
      if (std::binary_search(gone.begin(), gone.end(), member)) draft.remove(use.user);
    }
  }
}

}  // namespace

Opportunities find_unused_members(const ir::Context& context) {
  Opportunities found;
  // OpCopyLogical ties the shapes of two types together, at every depth.
  for (const ir::Index index : context.code())
    if (context[index].is(Op::OpCopyLogical)) return found;
  for (const ir::Index index : context.section(ir::Section::Declarations)) {
    const ir::Instruction& type = context[index];
    if (!type.is(Op::OpTypeStruct) || !has_free_layout(context, type.result)) continue;
    std::vector<bool> unused(type.size(), true);
    for (const CompositeAccesses::Access& access : context.get<CompositeAccesses>().of(type.result))
      if (access.element && *access.element < unused.size()) unused[*access.element] = false;
    offer_blanks(context, index, unused, remove_blanked_members, found);
  }
  return found;
}

}  // namespace spvshrink::reduce
