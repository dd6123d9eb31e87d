#include "ir/queries.h"
#include "reduce/opportunity.h"

namespace spvshrink::reduce {

// The sweep takes the strings, and the debug instructions that referred to a removed one.
Opportunities find_debug_info(const ir::Context& context) {
  Opportunities found;
  for (const ir::Index index : context.instructions()) {
    const ir::Instruction& instruction = context[index];
    const bool is_note = ir::section_of(instruction.opcode) == ir::Section::Debug && !instruction.is(ir::Op::OpString);
    if (!is_note && !ir::is_debug_info(context, instruction)) continue;
    found.push_back({key_of(instruction), 1, [index](Draft& draft) {
                       draft.remove(index);
                       if (!draft.context()[index].is(ir::Op::OpSource)) return;
                       for (ir::Index rest = index.next(); draft.context()[rest].is(ir::Op::OpSourceContinued);
                            rest = rest.next())
                         draft.remove(rest);
                     }});
  }
  return found;
}

}  // namespace spvshrink::reduce
