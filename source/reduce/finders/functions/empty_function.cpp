#include "reduce/opportunity.h"
#include "transform/idioms.h"

namespace spvshrink::reduce {
namespace {

ir::Instruction simplest_return(Draft& draft, ir::Id type) {
  if (draft.context().definition(type).is(ir::Op::OpTypeVoid)) return ir::statement(ir::Op::OpReturn);
  if (!transform::is_plain_type(draft.context(), type)) return ir::statement(ir::Op::OpUnreachable);
  return ir::statement(ir::Op::OpReturnValue, {draft.placeholder(type)});
}

}  // namespace

Opportunities find_functions_to_empty(const ir::Context& context) {
  Opportunities found;
  for (const ir::FunctionId function : context.functions()) {
    const ir::Range<ir::BlockId> blocks = context.function(function).blocks;
    if (blocks.empty()) continue;
    const ir::Index label = context.block(blocks.first).all.first;
    const ir::Range<ir::Index> body{label.next(), context.block(blocks.last()).all.limit};
    if (body.size() < 2) continue;
    const ir::Id type = transform::result_type(context, function);
    found.push_back({key_of(context[label]), body.size() - 1, [body, type](Draft& draft) {
                       draft.remove(body);
                       draft.insert_before(body.first, simplest_return(draft, type));
                     }});
  }
  return found;
}

}  // namespace spvshrink::reduce
