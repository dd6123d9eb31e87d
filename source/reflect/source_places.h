#pragma once

#include <string>
#include <vector>

#include "ir/context.h"

// Where a module's instructions are in its source, by its debug information.
namespace spvshrink::reflect {

struct SourcePlace {
  ir::Id file = ir::Id::None;  // An OpString.
  uint32_t line = 0;           // 0 if unknown.
};

// By index.
std::vector<SourcePlace> source_places(const ir::Context& module);

// One line for a message: the instruction as assembly, with its variable's name and its place where they are known,
// such as "%12 = OpUDiv %6 %10 %11 (a.comp:4)".
std::string describe_instruction(const ir::Context& module, ir::Index index);

}  // namespace spvshrink::reflect
