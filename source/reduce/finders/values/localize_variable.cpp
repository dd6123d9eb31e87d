#include <optional>

#include "ir/queries.h"
#include "reduce/opportunity.h"

namespace spvshrink::reduce {
namespace {

using ir::Op;

struct LocalUses {
  ir::FunctionId function;
  std::vector<ir::Index> pointers;  // Those derived from the variable.
};

bool is_plain_access(Op opcode, uint32_t operand) {
  if (operand != ir::MemoryAccess::pointer_at) return has(opcode, ir::Trait::ReadsSecond);
  return (has(opcode, ir::Trait::Reads) || has(opcode, ir::Trait::Writes)) && !ir::is_atomic(opcode);
}

// Nothing unless one function alone uses the variable, and only to read and write it.
std::optional<LocalUses> uses_in_one_function(const ir::Context& context, ir::Id variable) {
  LocalUses found;
  for (std::vector<ir::Id> work{variable}; !work.empty();) {
    const ir::Id pointer = work.back();
    work.pop_back();
    for (const ir::Use& use : context.uses(pointer)) {
      if (ir::is_descriptive(context, use)) continue;
      const ir::Instruction& user = context[use.user];
      if (!context.block_of(use.user).valid()) return std::nullopt;
      if (found.function.valid() && found.function != context.function_of(use.user)) return std::nullopt;
      found.function = context.function_of(use.user);
      if (use.operand == ir::AccessChain::base_at && ir::derives_pointer(user.opcode)) {
        found.pointers.push_back(use.user);
        work.push_back(user.result);
      } else if (!is_plain_access(user.opcode, use.operand)) {
        return std::nullopt;
      }
    }
  }
  return found.function.valid() ? std::optional(std::move(found)) : std::nullopt;
}

// A function's variable may not have an explicit layout or built-in members.
void undecorate_type(Draft& draft, ir::Id type) {
  const ir::Context& context = draft.context();
  for (std::vector<ir::Id> work{type}; !work.empty();) {
    const ir::Index index = context.index_of(work.back());
    work.pop_back();
    if (!(context[index].is(Op::OpTypeStruct) || context[index].is(Op::OpTypeArray)) || !draft.claim(index)) continue;
    for (const ir::Use& use : context.uses(context[index].result))
      if (ir::is_decoration(context[use.user].opcode)) draft.remove(use.user);
    context[index].for_each_id([&](ir::Id part) { work.push_back(part); });
  }
}

void localize(Draft& draft, ir::Index index, const LocalUses& uses) {
  const ir::Context& context = draft.context();
  const ir::Instruction& variable = context[index];
  const ir::Id pointee = ir::pointee_type(context, variable.type);
  const bool may_be_undefined = draft.placeholders() == transform::Placeholder::Undef;
  const ir::Id local =
      draft.add_local_variable(uses.function, pointee, may_be_undefined ? ir::Id::None : draft.null_constant(pointee));
  for (const ir::Use& use : context.uses(variable.result))
    if (context.block_of(use.user).valid() && use.operand != ir::Use::kType)
      draft.modify(use.user).operands[use.operand] = local;
  for (const ir::Index pointer : uses.pointers) {
    const ir::Id type =
        draft.pointer_type(spv::StorageClass::Function, ir::pointee_type(context, context[pointer].type));
    draft.modify(pointer).type = type;
  }
  draft.remove(index);
  undecorate_type(draft, pointee);
}

}  // namespace

// A local variable needs no location, binding or layout, and can then be promoted to values.
Opportunities find_variables_to_localize(const ir::Context& context) {
  Opportunities found;
  for (const ir::Index index : context.section(ir::Section::Declarations)) {
    if (!context[index].is(Op::OpVariable)) continue;
    if (std::optional<LocalUses> uses = uses_in_one_function(context, context[index].result))
      found.push_back({key_of(context[index]), 1,
                       [index, uses = *std::move(uses)](Draft& draft) { localize(draft, index, uses); }});
  }
  return found;
}

}  // namespace spvshrink::reduce
