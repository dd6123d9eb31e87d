// A pass that replaces unsigned division and remainder by a power of two with a shift or a mask.
#include <spirv-shrink/plugin.h>

namespace {

using namespace spvshrink::plugin;

// The exponent, if `value` is a 32-bit scalar constant and a power of two.
std::optional<uint32_t> exponent_of(const Module& module, uint32_t value) {
  const std::optional<Index> constant = module.definition(value);
  if (!constant || module.opcode(*constant) != SpvOpConstant) return std::nullopt;
  const std::optional<Index> type = module.definition(module.type_id(*constant));
  if (!type || module.opcode(*type) != SpvOpTypeInt || module.operand(*type, 0).word != 32) return std::nullopt;
  for (uint32_t exponent = 0; exponent < 32; ++exponent)
    if (module.operand(*constant, 0).word == 1U << exponent) return exponent;
  return std::nullopt;
}

void divide_by_shift(Editor& editor, const char* /*value*/) {
  for (Index index = 0; index < editor.size(); ++index) {
    const bool divides = editor.opcode(index) == SpvOpUDiv;
    if (!divides && editor.opcode(index) != SpvOpUMod) continue;
    const uint32_t type = editor.type_id(index);
    const uint32_t result = editor.result_id(index);
    const std::optional<uint32_t> exponent = exponent_of(editor, editor.operand(index, 1).word);
    editor.explain("%" + std::to_string(result) +
                   (exponent ? ": replaced" : ": kept, the divisor is no known power of two"));
    if (!exponent) continue;
    const uint32_t amount = editor.declare(SpvOpConstant, type, {literal(divides ? *exponent : (1U << *exponent) - 1)});
    editor.replace(index, divides ? SpvOpShiftRightLogical : SpvOpBitwiseAnd, type, result,
                   {editor.operand(index, 0), id(amount)});
  }
}

}  // namespace

SPVSHRINK_PLUGIN(registry) {
  registry.add_pass<divide_by_shift>("divide-by-shift", "Divide by powers of two with shifts and masks");
}
