#pragma once

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include "ir/editor.h"

namespace spvshrink::transform {

// Instruction numbers that the debug information sets share.
enum class DebugOp : uint32_t {
  InfoNone = NonSemanticShaderDebugInfo100DebugInfoNone,
  Scope = NonSemanticShaderDebugInfo100DebugScope,
  NoScope = NonSemanticShaderDebugInfo100DebugNoScope,
  InlinedAt = NonSemanticShaderDebugInfo100DebugInlinedAt,
  Declare = NonSemanticShaderDebugInfo100DebugDeclare,
  Value = NonSemanticShaderDebugInfo100DebugValue,
  FunctionDefinition = NonSemanticShaderDebugInfo100DebugFunctionDefinition,
  Source = NonSemanticShaderDebugInfo100DebugSource,
  SourceContinued = NonSemanticShaderDebugInfo100DebugSourceContinued,
  Line = NonSemanticShaderDebugInfo100DebugLine,
  NoLine = NonSemanticShaderDebugInfo100DebugNoLine,
};

bool is_debug_op(const ir::Context& context, const ir::Instruction& instruction, DebugOp which);

// Prepares for the removal of `id`: debug instructions in code that mention it go, and global ones say "unknown".
void forget_in_debug_info(ir::Editor& editor, ir::Id id);

// A DebugDeclare may name only a variable or a parameter. Where an edit of `before` has put a value in their place, it
// becomes a DebugValue, and where another pointer, it goes.
ir::Module without_stray_declares(const ir::Context& before, ir::Module module);

}  // namespace spvshrink::transform
