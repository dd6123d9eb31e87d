#pragma once

#include <string_view>
#include <vector>

#include "ir/context.h"

namespace spvshrink::analysis {

// Everything that is done with a variable that only one function sees, and only loads and stores at constant indices.
struct VariableAccesses {
  struct Access {
    ir::Index instruction;  // An OpLoad or OpStore.
    ir::Operands path;      // Literal indices; empty for the whole variable.
  };

  std::string_view obstacle;  // If not empty, why the variable is not of that kind. The rest is then incomplete.
  ir::FunctionId function;
  std::vector<Access> accesses;    // In module order.
  std::vector<ir::Index> helpers;  // Access chains, copies of the pointer and lifetime markers.
};

VariableAccesses find_variable_accesses(const ir::Context& context, ir::Index variable);

}  // namespace spvshrink::analysis
