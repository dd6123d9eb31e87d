#pragma once

#include "ir/editor.h"

namespace spvshrink::transform {

// The line and debug scope in effect at a point of a block, which inlined code must hand back to its caller.
class SourcePosition {
 public:
  // To be called for each instruction in turn. They must outlive this object. True for a line or scope marker.
  bool pass(const ir::Context& context, const ir::Instruction& instruction);
  // Emits what brings this position back after code that ended at `other`.
  void restore(ir::Editor& editor, ir::Index before, const SourcePosition& other) const;
  // Declares a DebugInlinedAt for a call made here. None without a debug scope.
  ir::Id declare_inlined_at(ir::Editor& editor) const;

 private:
  const ir::Instruction* line_ = nullptr;
  const ir::Instruction* debug_line_ = nullptr;
  const ir::Instruction* scope_ = nullptr;
};

}  // namespace spvshrink::transform
