#include "transform/zero_variables.h"

#include "ir/queries.h"
#include "transform/placeholder.h"

namespace spvshrink::transform {

void zero_aggregates(ir::Editor& editor) {
  const ir::Context& context = editor.context();
  for (const ir::Index index : context.instructions()) {
    const ir::Instruction& variable = context[index];
    if (!variable.is(ir::Op::OpVariable) || variable.size() != 1) continue;
    const auto storage = ir::Variable(variable).storage();
    const ir::Id type = ir::pointee_type(context, variable.type);
    const ir::Op kind = context.definition(type).opcode;
    if ((kind != ir::Op::OpTypeArray && kind != ir::Op::OpTypeStruct) || !is_plain_type(context, type)) continue;
    if (storage == spv::StorageClass::Function) {
      editor.modify(index).operands.emplace_back(editor.null_constant(type));
    } else if (storage == spv::StorageClass::Private) {
      // New constants go last, which is too late for a variable among the declarations.
      const ir::Id zero = editor.fresh_id();
      editor.insert_before(index, {ir::Op::OpConstantNull, type, zero});
      editor.modify(index).operands.emplace_back(zero);
    }
  }
}

}  // namespace spvshrink::transform
