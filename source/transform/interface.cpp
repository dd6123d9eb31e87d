#include "transform/interface.h"

namespace spvshrink::transform {

ir::Id add_variable_like(ir::Editor& editor, ir::Id model, spv::StorageClass storage, ir::Id pointee) {
  const ir::Context& context = editor.context();
  const ir::Id type = editor.pointer_type(storage, pointee);
  const ir::Id variable = editor.fresh_id();
  editor.add_global({ir::Op::OpVariable, type, variable, {ir::literal(storage)}});
  editor.copy_decorations(model, variable);
  for (const ir::Use& use : context.uses(model)) {
    if (!context[use.user].is(ir::Op::OpEntryPoint)) break;
    editor.modify(use.user).operands.emplace_back(variable);
  }
  return variable;
}

}  // namespace spvshrink::transform
