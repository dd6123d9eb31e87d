#pragma once

#include <string>
#include <vector>

#include "ir/context.h"

namespace spvshrink::testing {

// A module that remembers what its assembly called each id.
struct NamedModule {
  ir::Id id(const std::string& name) const;
  ir::BlockId block(const ir::Context& context, const std::string& label) const {
    return context.block_labelled(id(label));
  }
  // The lines that `edited` has lost ("- ") and gained ("+ "). Its new ids are %new1, %new2 and so on.
  std::string changes_in(const ir::Module& edited) const;

  ir::Module module;
  std::vector<std::string> names;  // Of id 1, 2 and so on.
};

// Assembles a whole module if the text has an OpMemoryModel. Otherwise the text gets a compute shader's first lines,
// with %void, %fn, %bool, %int, %ptr (Function), %int0, %int1, %int2, %maybe (a boolean) and %out (a Private int).
// Unless the text defines %main, it is that function's body from the first label on, after any global lines.
NamedModule named_module(const std::string& text, uint32_t version = ir::spirv_version(1, 3));

}  // namespace spvshrink::testing
