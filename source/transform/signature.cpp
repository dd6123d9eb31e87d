#include "transform/signature.h"

#include <algorithm>

#include "analysis/control/call_graph.h"
#include "transform/idioms.h"
#include "transform/remove_value.h"

namespace spvshrink::transform {
namespace {

using ir::Id;
using ir::Index;
using ir::Op;

Id common_global_argument(const ir::Context& context, ir::FunctionId function, size_t number) {
  const std::span<const Index> calls = context.get<analysis::CallGraph>().calls_to(function);
  if (calls.empty()) return Id::None;
  const Id argument = ir::Call(context[calls[0]]).argument(number);
  if (is_undefined_pointer(context, argument)) return Id::None;
  const bool is_common = std::all_of(calls.begin(), calls.end(),
                                     [&](Index call) { return ir::Call(context[call]).argument(number) == argument; });
  const bool fits = context.type_of(argument) == context[context.function(function).parameters[number]].type;
  return is_common && fits && context.globals().contains(context.index_of(argument)) ? argument : Id::None;
}

bool points_to_local(const ir::Context& context, Id parameter) {
  return ir::storage_class_of(context, parameter) == spv::StorageClass::Function &&
         ir::pointee_type(context, context.type_of(parameter)) != Id::None;
}

void drop_one_parameter(ir::Editor& editor, ir::FunctionId function, size_t number, Placeholder kind) {
  const ir::Context& context = editor.context();
  const Index index = context.function(function).parameters[number];
  const ir::Instruction& parameter = context[index];
  Id substitute = common_global_argument(context, function, number);
  if (substitute == Id::None && !context.function(function).blocks.empty() &&
      points_to_local(context, parameter.result)) {
    substitute = editor.fresh_id();
    editor.insert_after(context.block(context.function(function).blocks.first).all.first,
                        {Op::OpVariable, parameter.type, substitute, {ir::literal(spv::StorageClass::Function)}});
  }
  if (substitute == Id::None) {
    remove_with_users(editor, index, kind);
  } else {
    bypass(editor, index, substitute);
  }
  for (const Index call : context.get<analysis::CallGraph>().calls_to(function))
    editor.modify(call).erase_operands(number + 1, 1);
}

void make_void(ir::Editor& editor, ir::FunctionId function, Placeholder kind) {
  const ir::Context& context = editor.context();
  const Id void_type = editor.declare(Op::OpTypeVoid, Id::None);
  editor.modify(context.function(function).all.first).type = void_type;
  for (const ir::BlockId block : context.function(function).blocks)
    if (context.terminator(block).is(Op::OpReturnValue))
      editor.replace(context.block(block).terminator, ir::statement(Op::OpReturn));
  for (const Index call : context.get<analysis::CallGraph>().calls_to(function)) {
    editor.replace_uses(context[call].result, placeholder(editor, context[call].type, kind));
    editor.modify(call).type = void_type;
    editor.modify(call).result = editor.fresh_id();
  }
}

}  // namespace

bool has_free_signature(const ir::Context& context, ir::FunctionId function) {
  return std::ranges::all_of(context.uses(context.function(function).id), [&](const ir::Use& use) {
    const ir::Instruction& user = context[use.user];
    return (user.is(Op::OpFunctionCall) && use.operand == ir::Call::callee_at) || user.is(Op::OpEntryPoint) ||
           ir::is_descriptive(context, use);
  });
}

bool can_drop_parameter(const ir::Context& context, ir::FunctionId function, size_t number) {
  const Index index = context.function(function).parameters[number];
  return can_remove_uses(context, index) || points_to_local(context, context[index].result) ||
         common_global_argument(context, function, number) != Id::None;
}

bool can_drop_result(const ir::Context& context, ir::FunctionId function) {
  return is_plain_type(context, result_type(context, function));
}

void change_signature(ir::Editor& editor, ir::FunctionId function, const std::vector<bool>& drop_parameter,
                      bool drop_result, Placeholder kind) {
  const ir::Context& context = editor.context();
  const ir::Function& shape = context.function(function);
  for (size_t number = shape.parameters.size(); number-- > 0;)
    if (drop_parameter[number]) drop_one_parameter(editor, function, number, kind);
  if (drop_result) make_void(editor, function, kind);

  ir::Operands type{editor.current(shape.all.first).type};
  for (size_t number = 0; number < shape.parameters.size(); ++number)
    if (!drop_parameter[number]) type.emplace_back(context[shape.parameters[number]].type);
  const Id declared = editor.declare(Op::OpTypeFunction, Id::None, std::move(type));
  editor.modify(shape.all.first).operands[ir::FunctionHeader::function_type_at] = declared;
}

}  // namespace spvshrink::transform
