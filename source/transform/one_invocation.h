#pragma once

#include "ir/editor.h"

namespace spvshrink::transform {

// Whether the instruction is a LocalSize mode other than 1 1 1.
bool has_several_invocations(const ir::Instruction& instruction);

// Sets the workgroup size of every entry point to 1 1 1, in whichever way it is given. This changes the meaning.
void keep_one_invocation(ir::Editor& editor);

}  // namespace spvshrink::transform
