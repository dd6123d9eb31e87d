#include "exec/reference/machine/plain_bounds.h"

#include "ir/constants.h"
#include "ir/queries.h"

namespace spvshrink::exec::reference {

bool is_plainly_below(const ir::Context& module, ir::Id integer, uint64_t count) {
  const auto is_constant_below = [&](ir::Id id, uint64_t limit) {
    return ir::constant_value(module, id).value_or(UINT64_MAX) < limit;
  };
  if (is_constant_below(integer, count)) return true;
  const ir::Instruction& last = module.definition(integer);
  const auto is_below = [&](size_t operand) { return is_constant_below(last.operands[operand].id(), count); };
  if (last.is(Op::OpBitwiseAnd)) return is_below(0) || is_below(1);
  if (last.is(Op::OpUMod)) return is_constant_below(last.operands[1].id(), count + 1);
  if (last.is(Op::OpSelect)) return is_below(1) && is_below(2);
  if (ir::extended_set(module, last) != ir::ExtendedSet::Glsl) return false;
  constexpr size_t kFirst = ir::ExtInst::first_argument_at;
  const uint32_t function = ir::ExtInst(last).number();
  if (function == GLSLstd450UMin) return is_below(kFirst) || is_below(kFirst + 1);
  return (function == GLSLstd450UClamp || function == GLSLstd450SClamp) && is_below(kFirst + 1) && is_below(kFirst + 2);
}

bool is_plainly_in_bounds(const Program& program, ir::Id pointer) {
  const ir::Context& module = program.module;
  while (ir::is_access_chain(module.definition(pointer).opcode)) {
    const ir::Instruction& chain = module.definition(pointer);
    pointer = chain.operands[ir::AccessChain::base_at].id();
    const Type* type = program.register_of(pointer).type->element;
    for (size_t at = ir::AccessChain::base_at + 1; at < chain.size(); ++at) {
      const ir::Id index = chain.operands[at].id();
      if (type->is(Op::OpTypeStruct)) {
        type = type->members[ir::constant_value(module, index).value_or(0)].type;
        continue;
      }
      if (!is_plainly_below(module, index, type->count != 0 ? type->count : INT32_MAX)) return false;
      type = type->element;
    }
  }
  return true;
}

}  // namespace spvshrink::exec::reference
