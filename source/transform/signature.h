#pragma once

#include <vector>

#include "transform/placeholder.h"

namespace spvshrink::transform {

// Whether the function is only ever called or entered, so that its type is ours to change.
bool has_free_signature(const ir::Context& context, ir::FunctionId function);

bool can_drop_parameter(const ir::Context& context, ir::FunctionId function, size_t number);
bool can_drop_result(const ir::Context& context, ir::FunctionId function);

// Removes the flagged parameters, and the result if asked, from the function and its calls. Once per function.
// A parameter becomes the global that every call passes for it, else a placeholder or a variable of the function's own.
void change_signature(ir::Editor& editor, ir::FunctionId function, const std::vector<bool>& drop_parameter,
                      bool drop_result, Placeholder kind);

}  // namespace spvshrink::transform
