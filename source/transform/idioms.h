#pragma once

#include <algorithm>

#include "ir/editor.h"
#include "ir/queries.h"

// The small questions and edits that several transforms and finders share.
namespace spvshrink::transform {

// Removes the instruction and gives its uses `value`.
inline void bypass(ir::Editor& editor, ir::Index index, ir::Id value) {
  editor.replace_uses(editor.context()[index].result, value);
  editor.remove(index);
}

inline ir::Id result_type(const ir::Context& context, ir::FunctionId function) {
  return context[context.function(function).all.first].type;
}
inline bool returns_void(const ir::Context& context, ir::FunctionId function) {
  return context.definition(result_type(context, function)).is(ir::Op::OpTypeVoid);
}

// The validator lets a call pass such a pointer, but lets nothing load from it.
inline bool is_undefined_pointer(const ir::Context& context, ir::Id value) {
  return context.definition(value).is(ir::Op::OpUndef) && ir::is_pointer_type(context, context.type_of(value));
}

inline bool is_stored_to(const ir::Context& context, ir::Id pointer) {
  return std::ranges::any_of(context.uses(pointer),
                             [&](const ir::Use& use) { return context[use.user].is(ir::Op::OpStore); });
}

// Whether the module's control flow must be structured. Many capabilities imply Shader, so it is Kernel that tells.
inline bool needs_structure(const ir::Context& context) {
  return !ir::has_capability(context, spv::Capability::Kernel) || ir::has_capability(context, spv::Capability::Shader);
}

// What holds a block together, as opposed to its code.
inline bool is_skeleton(ir::Op opcode) {
  return opcode == ir::Op::OpLabel || ir::is_merge(opcode) || ir::is_terminator(opcode);
}

// The position of the operand that holds a mask of hints. SIZE_MAX if there is none.
inline size_t hints_operand(const ir::Instruction& instruction) {
  if (instruction.is(ir::Op::OpLoopMerge)) return ir::Merge::continue_target_at + 1;
  if (instruction.is(ir::Op::OpSelectionMerge)) return ir::Merge::merge_block_at + 1;
  return instruction.is(ir::Op::OpFunction) ? ir::FunctionHeader::control_at : SIZE_MAX;
}

}  // namespace spvshrink::transform
