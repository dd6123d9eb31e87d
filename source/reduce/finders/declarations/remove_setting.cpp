#include "reduce/opportunity.h"

namespace spvshrink::reduce {

Opportunities find_settings(const ir::Context& context) {
  Opportunities found;
  for (const ir::Index index : context.globals()) {
    const ir::Instruction& setting = context[index];
    if (!setting.is(ir::Op::OpCapability) && !setting.is(ir::Op::OpExtension) && !ir::is_mode(setting.opcode) &&
        !setting.is(ir::Op::OpTypeForwardPointer))
      continue;
    // Nearly every module needs it, so it would spoil the batch.
    const bool is_shader =
        setting.is(ir::Op::OpCapability) && ir::Capability(setting).capability() == spv::Capability::Shader;
    found.push_back(removal(context, index, is_shader ? 1 : 0));
  }
  return found;
}

}  // namespace spvshrink::reduce
