#include "transform/interface.h"

namespace spvshrink::transform {
namespace {

ir::Id add_global_variable(ir::Editor& editor, spv::StorageClass storage, ir::Id pointee) {
  const ir::Id type = editor.pointer_type(storage, pointee);
  const ir::Id variable = editor.fresh_id();
  editor.add_global({ir::Op::OpVariable, type, variable, {ir::literal(storage)}});
  return variable;
}

}  // namespace

ir::Id add_output_variable(ir::Editor& editor, ir::Id pointee) {
  const ir::Id variable = add_global_variable(editor, spv::StorageClass::Output, pointee);
  editor.add_global(
      ir::statement(ir::Op::OpDecorate, {variable, ir::literal(spv::Decoration::Location), ir::literal(0)}));
  for (const ir::Index entry_point : editor.context().entry_points())
    editor.modify(entry_point).operands.emplace_back(variable);
  return variable;
}

ir::Id add_variable_like(ir::Editor& editor, ir::Id model, spv::StorageClass storage, ir::Id pointee) {
  const ir::Context& context = editor.context();
  const ir::Id variable = add_global_variable(editor, storage, pointee);
  editor.copy_decorations(model, variable);
  for (const ir::Use& use : context.uses(model)) {
    if (!context[use.user].is(ir::Op::OpEntryPoint)) break;
    editor.modify(use.user).operands.emplace_back(variable);
  }
  return variable;
}

}  // namespace spvshrink::transform
