#include <map>

#include "analysis/memory/composite_accesses.h"
#include "ir/queries.h"
#include "reduce/opportunity.h"
#include "transform/idioms.h"

namespace spvshrink::reduce {
namespace {

using ir::Op;
using transform::bypass;

// Of a struct, the one member.
ir::Id element_of(const ir::Instruction& type) { return ir::ArrayType(type).element(); }

// A value that was put together from parts becomes its first part.
void unwrap_constructions(Draft& draft, const ir::Instruction& type) {
  const ir::Context& context = draft.context();
  for (const ir::Use& use : context.uses(type.result)) {
    const ir::Instruction& user = context[use.user];
    if (!analysis::lists_constituents(user.opcode) && !user.is(Op::OpVectorShuffle)) continue;
    const ir::Id first = ir::Unary(user).operand();
    const bool fits = context.type_of(first) == element_of(type) || context.type_of(first) == type.result;
    bypass(draft, use.user, fits ? first : draft.placeholder(element_of(type)));
  }
}

// A struct that takes the place of a block must be a block itself.
void hand_down_block_decoration(Draft& draft, const ir::Instruction& type) {
  if (!draft.context().definition(element_of(type)).is(Op::OpTypeStruct)) return;
  for (const spv::Decoration kind : {spv::Decoration::Block, spv::Decoration::BufferBlock})
    if (ir::has_decoration(draft.context(), type.result, kind))
      draft.add_global(ir::statement(Op::OpDecorate, {element_of(type), ir::literal(kind)}));
}

void unwrap_types(Draft& draft, std::span<const ir::Index> types) {
  const ir::Context& context = draft.context();
  std::map<ir::Index, std::vector<bool>> dropped_indices;
  for (const ir::Index index : types) {
    const ir::Instruction& type = context[index];
    unwrap_constructions(draft, type);
    bypass(draft, index, element_of(type));
    hand_down_block_decoration(draft, type);
    for (const auto& access : context.get<analysis::CompositeAccesses>().of(type.result))
      dropped_indices.try_emplace(access.user, context[access.user].size()).first->second[access.operand] = true;
  }
  for (const auto& [index, dropped] : dropped_indices) {
    ir::Instruction& user = draft.modify(index);
    for (size_t operand = dropped.size(); operand-- > 0;)
      if (dropped[operand]) user.erase_operands(operand, 1);
    if (user.is(Op::OpCompositeInsert) && user.size() == 2) {
      bypass(draft, index, ir::CompositeInsert(user).object());
    } else if (user.is(Op::OpVectorInsertDynamic) || user.size() == 1) {
      bypass(draft, index, user.id(user.size() - 1));
    }
  }
  draft.merge_duplicates();
}

}  // namespace

Opportunities find_types_to_unwrap(const ir::Context& context) {
  Opportunities found;
  for (const ir::Index index : context.section(ir::Section::Declarations)) {
    const ir::Instruction& type = context[index];
    if (type.is(Op::OpTypeArray) || type.is(Op::OpTypeRuntimeArray) || type.is(Op::OpTypeVector) ||
        type.is(Op::OpTypeMatrix) || (type.is(Op::OpTypeStruct) && type.size() == 1))
      found.push_back(batched(context, index, 2, unwrap_types));
  }
  return found;
}

}  // namespace spvshrink::reduce
