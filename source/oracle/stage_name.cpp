#include "oracle/stage_name.h"

#include <optional>

#include "ir/views.h"
#include "reflect/entry_points.h"

namespace spvshrink::oracle {

std::string stage_name(ir::WordSpan words, const std::string& entry) {
  std::optional<spv::ExecutionModel> chosen;
  if (const Result<ir::Module> module = ir::parse(words))
    for (const ir::Instruction& instruction : module->instructions)
      if (instruction.is(ir::Op::OpEntryPoint) && (!chosen || ir::EntryPoint(instruction).name() == entry))
        chosen = ir::EntryPoint(instruction).model();
  return reflect::stage_extension(chosen.value_or(spv::ExecutionModel::GLCompute));
}

}  // namespace spvshrink::oracle
