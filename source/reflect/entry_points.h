#pragma once

#include <string>
#include <vector>

#include "ir/context.h"

namespace spvshrink::reflect {

// The OpEntryPoint with this name, or the only one if the name is empty. An error lists the choices.
Result<ir::Index> select_entry_point(const ir::Context& context, const std::string& name);

// What a GLSL file of the stage usually ends in, such as "frag". It is "comp" for any other.
const char* stage_extension(spv::ExecutionModel stage);

// What an entry point uses, directly or through calls, whether or not that code can run.
struct StaticUse {
  std::vector<ir::FunctionId> functions;
  std::vector<ir::Id> variables;  // Those outside functions, in module order.
};

StaticUse static_use(const ir::Context& context, ir::Index entry_point);

}  // namespace spvshrink::reflect
