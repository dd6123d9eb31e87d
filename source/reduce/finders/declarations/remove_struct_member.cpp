#include <algorithm>
#include <map>

#include "analysis/memory/composite_accesses.h"
#include "ir/queries.h"
#include "reduce/opportunity.h"
#include "support/hash.h"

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

void erase_members(ir::Instruction& list, const std::vector<uint32_t>& gone) {
  for (auto member = gone.rbegin(); member != gone.rend(); ++member) list.erase_operands(*member, 1);
}

// `gone` is sorted.
void remove_members(ir::Editor& editor, ir::Id type, const std::vector<uint32_t>& gone) {
  const ir::Context& context = editor.context();
  const auto renumbered = [&](uint64_t member) {
    return member - static_cast<uint64_t>(std::lower_bound(gone.begin(), gone.end(), member) - gone.begin());
  };
  erase_members(editor.modify(context.index_of(type)), gone);
  for (const ir::Use& use : context.uses(type)) {
    const ir::Instruction& user = context[use.user];
    if (analysis::lists_constituents(user.opcode)) erase_members(editor.modify(use.user), gone);
    if (!ir::describes_member(user.opcode)) continue;
    editor.modify(use.user).operands[ir::Description::member_at] =
        ir::literal(renumbered(ir::Description(user).member()));
    if (std::binary_search(gone.begin(), gone.end(), ir::Description(user).member())) editor.remove(use.user);
  }
  for (const CompositeAccesses::Access& access : context.get<CompositeAccesses>().of(type)) {
    if (!access.element || renumbered(*access.element) == *access.element) continue;
    const uint64_t member = renumbered(*access.element);
    ir::Operand& index = editor.modify(access.user).operands[access.operand];
    index = index.is_id() ? ir::Operand(editor.constant(context.type_of(index.id()), member)) : ir::literal(member);
  }
}

// Each opportunity has blanked its member in the struct.
void remove_blanked_members(Draft& draft, std::span<const ir::Index> structs) {
  for (const ir::Index index : structs) {
    if (!draft.claim(index)) continue;
    std::vector<uint32_t> gone;
    for (uint32_t member = 0; member < draft.current(index).size(); ++member)
      if (draft.current(index).id(member) == ir::Id::None) gone.push_back(member);
    remove_members(draft, draft.context()[index].result, gone);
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
    std::vector<bool> accessed(type.size());
    for (const CompositeAccesses::Access& access : context.get<CompositeAccesses>().of(type.result))
      if (access.element && *access.element < accessed.size()) accessed[*access.element] = true;
    // Counted by type, since numbers shift when an earlier member goes.
    std::map<ir::Id, uint32_t> seen;
    for (uint32_t member = 0; member < type.size(); ++member) {
      const auto variant = static_cast<uint32_t>(hash_combine(type.word(member), seen[type.id(member)]++));
      if (accessed[member]) continue;
      found.push_back({key_of(type, variant), 1, [index, member](Draft& draft) {
                         draft.modify(index).operands[member] = ir::Id::None;
                         draft.batch(remove_blanked_members, index);
                       }});
    }
  }
  return found;
}

}  // namespace spvshrink::reduce
