#include "reduce/finders/functions/detach.h"

#include "ir/queries.h"
#include "transform/idioms.h"
#include "transform/signature.h"

namespace spvshrink::reduce {

bool can_detach_signature(const ir::Context& context, ir::FunctionId function) {
  for (size_t number = 0; number < context.function(function).parameters.size(); ++number)
    if (!transform::can_drop_parameter(context, function, number)) return false;
  return !context.function(function).blocks.empty() && transform::has_free_signature(context, function) &&
         (transform::returns_void(context, function) || transform::can_drop_result(context, function)) &&
         !ir::has_decoration(context, context.function(function).id, spv::Decoration::LinkageAttributes);
}

void detach_signature(Draft& draft, ir::FunctionId function) {
  const ir::Context& context = draft.context();
  transform::change_signature(draft, function, std::vector<bool>(context.function(function).parameters.size(), true),
                              !transform::returns_void(context, function), draft.placeholders());
  // What the function returned is the point of its body, though nothing uses it any more.
  for (const ir::BlockId block : context.function(function).blocks) {
    const ir::Index returned = context.index_of(ir::Return(context.terminator(block)).value());
    if (context.terminator(block).is(ir::Op::OpReturnValue) && context.block_of(returned).valid()) draft.pin(returned);
  }
}

}  // namespace spvshrink::reduce
