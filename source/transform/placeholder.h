#pragma once

#include "ir/editor.h"

namespace spvshrink::transform {

// What stands in for a value that an edit took away.
enum class Placeholder : uint8_t {
  Undef,
  Zero,  // For reductions that must not add undefined behaviour.
};

// Whether values of the type are plain data: they can be undefined, zero, selected or merged by a phi. Pointers,
// images and samplers are not, and neither are 8- and 16-bit types that the module may only load and store.
bool is_plain_type(const ir::Context& context, ir::Id type);

ir::Id placeholder(ir::Editor& editor, ir::Id type, Placeholder kind);

}  // namespace spvshrink::transform
