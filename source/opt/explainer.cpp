#include "ir/queries.h"
#include "ir/text.h"
#include "opt/pass.h"

namespace spvshrink::opt {
namespace {

// Without the parameter types that glslang appends to a function's name.
std::string explained_name(const ir::Context& context, ir::Id id) {
  const std::string name = ir::name_of(context, id);
  return name.substr(0, name.find_first_of("(\n"));
}

}  // namespace

void Explainer::say(const std::string& line) const {
  if (wanted()) listener_(line);
}

void Explainer::say(const ir::Context& context, std::string_view kind, ir::Id subject, std::string_view verdict) const {
  if (!wanted()) return;
  std::string line = std::string(kind) + " " + ir::id_text(subject);
  if (const std::string name = explained_name(context, subject); !name.empty()) line += " (" + name + ")";
  if (const ir::BlockId block = context.block_of(context.index_of(subject)); block.valid()) {
    const ir::Id function = context.function(context.block(block).function).id;
    const std::string name = explained_name(context, function);
    line += " in " + (name.empty() ? ir::id_text(function) : name);
  }
  say(line.append(": ").append(verdict));
}

}  // namespace spvshrink::opt
