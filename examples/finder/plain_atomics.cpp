// A finder that turns atomics into plain loads and stores. If one survives a reduction, the failure needs atomicity and
// not just the access.
#include <spirv-shrink/plugin.h>

namespace {

using namespace spvshrink::plugin;

bool is_atomic_access(uint32_t opcode) {
  return (SpvOpAtomicLoad <= opcode && opcode <= SpvOpAtomicXor) || opcode == SpvOpAtomicFAddEXT ||
         opcode == SpvOpAtomicFMinEXT || opcode == SpvOpAtomicFMaxEXT;
}

std::vector<Offer> find_atomics(const Module& module) {
  std::vector<Offer> offers;
  for (Index index = 0; index < module.size(); ++index) {
    if (!is_atomic_access(module.opcode(index))) continue;
    // Only atomics may use a pointer to a texel.
    const std::optional<Index> pointer = module.definition(module.operand(index, 0).word);
    if (pointer && module.opcode(*pointer) != SpvOpImageTexelPointer) offers.push_back({index});
  }
  return offers;
}

// The scope and semantics constants are left unused, and the reducer sweeps them.
void make_plain(Editor& editor, Index atomic, uint32_t /*variant*/) {
  const Operand pointer = editor.operand(atomic, 0);
  if (editor.opcode(atomic) == SpvOpAtomicStore) {
    editor.replace(atomic, SpvOpStore, 0, 0, {pointer, editor.operand(atomic, 3)});
  } else {
    editor.replace(atomic, SpvOpLoad, editor.type_id(atomic), editor.result_id(atomic), {pointer});
  }
}

}  // namespace

SPVSHRINK_PLUGIN(registry) {
  registry.add_finder<find_atomics, make_plain>("plain-atomics", "Replace an atomic by a plain load or store");
}
