#pragma once

#include "ir/editor.h"

namespace spvshrink::transform {

// A new global variable with the decorations of `model` and a place in every entry point that lists it.
ir::Id add_variable_like(ir::Editor& editor, ir::Id model, spv::StorageClass storage, ir::Id pointee);

// A new output at location 0, which every entry point lists.
ir::Id add_output_variable(ir::Editor& editor, ir::Id pointee);

}  // namespace spvshrink::transform
