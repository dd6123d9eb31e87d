#include "transform/remove_value.h"

#include <algorithm>

#include "transform/idioms.h"

namespace spvshrink::transform {
namespace {

// Users follow their definitions, so one backward pass settles all. A phi that comes first counts as staying.
class RemovableInstructions {
 public:
  explicit RemovableInstructions(const ir::Context& context) : context_(context), removable_(context.size()) {
    for (size_t index = context.size(); index-- > 0;)
      removable_[index] = is_optional(ir::Index(index)) && uses_can_go(ir::Index(index));
  }

  bool contains(ir::Index index) const { return index < removable_.size() && removable_[index]; }

  bool uses_can_go(ir::Index index) const {
    const ir::Instruction& instruction = context_[index];
    if (instruction.result == ir::Id::None || is_plain_type(context_, instruction.type)) return true;
    return std::ranges::all_of(context_.uses(instruction.result), [&](const ir::Use& use) {
      return removable_[use.user] || ir::is_descriptive(context_, use);
    });
  }

 private:
  bool is_optional(ir::Index index) const {
    const ir::Op opcode = context_[index].opcode;
    if (!context_.block_of(index).valid()) return ir::is_variable(opcode) || ir::is_ext_inst(opcode);
    return !is_skeleton(opcode);
  }

  const ir::Context& context_;
  std::vector<bool> removable_;
};

}  // namespace

bool can_remove(const ir::Context& context, ir::Index index) {
  return context.get<RemovableInstructions>().contains(index);
}

bool can_remove_uses(const ir::Context& context, ir::Index index) {
  return context.get<RemovableInstructions>().uses_can_go(index);
}

void remove_with_users(ir::Editor& editor, ir::Index index, Placeholder kind) {
  const ir::Context& context = editor.context();
  std::vector<ir::Index> work{index};
  while (!work.empty()) {
    const ir::Index next = work.back();
    work.pop_back();
    if (editor.removed(next)) continue;
    editor.remove(next);
    const ir::Instruction& instruction = context[next];
    const std::span<const ir::Use> uses = context.uses(instruction.result);
    if (is_plain_type(context, instruction.type)) {
      if (!uses.empty()) editor.replace_uses(instruction.result, placeholder(editor, instruction.type, kind));
      continue;
    }
    for (const ir::Use& use : uses)
      if (!ir::is_descriptive(context, use)) work.push_back(use.user);
  }
}

}  // namespace spvshrink::transform
