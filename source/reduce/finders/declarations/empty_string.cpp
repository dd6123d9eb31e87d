#include "reduce/opportunity.h"

namespace spvshrink::reduce {

// A string that has to stay may still hold a path or a whole source file.
Opportunities find_strings_to_empty(const ir::Context& context) {
  Opportunities found;
  for (const ir::Index index : context.section(ir::Section::Debug)) {
    if (!context[index].is(ir::Op::OpString) || context[index].size() <= 1) continue;
    found.push_back({key_of(context[index]), 0, [index](Draft& draft) {
                       draft.modify(index).operands = {{0, ir::Operand::Kind::String}};
                     }});
  }
  return found;
}

}  // namespace spvshrink::reduce
