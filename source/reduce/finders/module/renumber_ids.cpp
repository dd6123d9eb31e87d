#include <unordered_map>

#include "reduce/opportunity.h"

namespace spvshrink::reduce {
namespace {

ir::Module renumbered(const ir::Context& context) {
  std::unordered_map<ir::Id, ir::Id> numbers;
  const auto number = [&](ir::Id id) {
    return numbers.try_emplace(id, ir::Id{static_cast<uint32_t>(numbers.size() + 1)}).first->second;
  };
  ir::Module module = context.module();
  for (ir::Instruction& instruction : module.instructions)
    if (instruction.result != ir::Id::None) instruction.result = number(instruction.result);
  for (ir::Instruction& instruction : module.instructions) instruction.map_ids(number);
  module.bound = static_cast<uint32_t>(numbers.size() + 1);
  return module;
}

}  // namespace

Opportunities find_renumbering(const ir::Context& context) {
  return {{key_of(context[ir::Index()]), 0, [](Draft& draft) { draft.then(renumbered); }}};
}

}  // namespace spvshrink::reduce
