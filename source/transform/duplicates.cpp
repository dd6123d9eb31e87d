#include "transform/duplicates.h"

#include <map>

#include "transform/idioms.h"

namespace spvshrink::transform {
namespace {

using ir::Op;

bool has_identity(const ir::Context& context, const ir::Instruction& declaration) {
  if (!ir::is_type(declaration) && !ir::is_fixed_constant(declaration.opcode) && !declaration.is(Op::OpUndef))
    return true;
  if (!ir::may_be_declared_twice(declaration)) return false;
  for (const ir::Use& use : context.uses(declaration.result)) {
    if (use.user >= context.index_of(declaration.result)) break;
    // Whatever mentions it ahead of its definition is a name, a decoration or a forward pointer.
    if (ir::section_of(context[use.user].opcode) != ir::Section::Debug && ir::is_descriptive(context, use)) return true;
  }
  return false;
}

// Calls `visit(duplicate, original)` in module order, with ids seen through `resolve`.
template <typename Resolve, typename Visit>
void for_each_duplicate(const ir::Context& context, Resolve resolve, Visit visit) {
  std::map<ir::Words, ir::Index> firsts;
  for (const ir::Index index : context.section(ir::Section::Declarations)) {
    const ir::Instruction& declaration = context[index];
    if (has_identity(context, declaration)) continue;
    ir::Words content{static_cast<uint32_t>(declaration.opcode), ir::raw(resolve(declaration.type))};
    for (const ir::Operand& operand : declaration.operands)
      content.push_back(operand.is_id() ? ir::raw(resolve(operand.id())) : operand.word);
    const auto [first, is_new] = firsts.try_emplace(std::move(content), index);
    if (!is_new) visit(index, first->second);
  }
}

}  // namespace

std::vector<ir::Index> repeated_declarations(const ir::Context& context) {
  std::vector<ir::Index> found;
  for_each_duplicate(context, std::identity(), [&](ir::Index index, ir::Index) { found.push_back(index); });
  return found;
}

void merge_duplicates(ir::Editor& editor, const std::function<bool(ir::Index)>& wanted) {
  const ir::Context& context = editor.context();
  for_each_duplicate(
      context, [&](ir::Id id) { return editor.resolve(id); },
      [&](ir::Index index, ir::Index first) {
        if (ir::may_be_declared_twice(context[index]) && !wanted(index)) return;
        bypass(editor, index, context[first].result);
      });
  // A logical copy must change the type.
  for (const ir::Index index : context.code())
    if (const ir::Instruction& copy = context[index];
        copy.is(Op::OpCopyLogical) &&
        editor.resolve(copy.type) == editor.resolve(context.type_of(ir::Unary(copy).operand())))
      editor.modify(index).opcode = Op::OpCopyObject;
}

}  // namespace spvshrink::transform
