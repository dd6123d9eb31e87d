#pragma once

#include <stdexcept>
#include <string>

#include "ir/queries.h"

// Finds things in a compiled shader by the names that its source gave them.
namespace spvshrink::testing {

inline ir::Id variable_named(const ir::Context& context, const std::string& name) {
  for (const ir::Index index : context.instructions())
    if (context[index].type != ir::Id::None && ir::name_of(context, context[index].result) == name)
      return context[index].result;
  throw std::runtime_error("nothing is named " + name);
}

// The stores to the whole variable, in module order.
inline std::vector<ir::Index> stores_to(const ir::Context& context, const std::string& name) {
  std::vector<ir::Index> stores;
  for (const ir::Use& use : context.uses(variable_named(context, name)))
    if (context[use.user].is(ir::Op::OpStore) && use.operand == 0) stores.push_back(use.user);
  return stores;
}

inline std::vector<ir::Index> instructions_with(const ir::Context& context, ir::Op opcode) {
  std::vector<ir::Index> found;
  for (const ir::Index index : context.instructions())
    if (context[index].is(opcode)) found.push_back(index);
  return found;
}

}  // namespace spvshrink::testing
