#include "spirv/traits.h"

#include <algorithm>
#include <array>
#include <span>

namespace spvshrink::spirv {
namespace {

using enum Trait;

struct Row {
  uint32_t number;
  Traits traits;
};

#include "spirv/traits.inc"

// The rows by number. Instructions are looked up far too often to search for them.
template <const auto& kRows>
Traits look_up(uint32_t number) {
  static constexpr auto kTable = [] {
    constexpr auto kByNumber = [](const Row& a, const Row& b) { return a.number < b.number; };
    std::array<Traits, std::max_element(std::begin(kRows), std::end(kRows), kByNumber)->number + 1> table{};
    // Older grammars give each spelling of a number a row.
    for (const Row& row : kRows)
      if (row.traits.has(Known)) table[row.number] = row.traits;
    return table;
  }();
  return number < kTable.size() ? kTable[number] : Traits();
}

Traits traits_of_mask(std::span<const Row> rows, uint32_t mask) {
  uint32_t known = 0;
  bool is_volatile = false;
  for (const Row& row : rows) {
    if (row.traits.has(Known)) known |= row.number;
    is_volatile = is_volatile || (row.traits.has(Volatile) && (mask & row.number) != 0);
  }
  if ((mask & ~known) != 0) return {};
  return is_volatile ? Traits{Known, Volatile} : Traits{Known};
}

}  // namespace

Traits traits_of(spv::Op opcode) { return look_up<kOpRows>(static_cast<uint32_t>(opcode)); }

Traits traits_of(ExtendedSet set, uint32_t number) {
  if (set == ExtendedSet::Glsl) return look_up<kGLSLRows>(number);
  if (set == ExtendedSet::OpenCl) return look_up<kOpenCLRows>(number);
  if (set == ExtendedSet::DebugInfo) return {Known, Debug};
  // Such as a printf: it cannot change the results, but when it runs can be seen.
  return set == ExtendedSet::NonSemantic ? Traits{Known, Barrier} : Traits();
}

Traits traits_of(spv::Decoration decoration) { return look_up<kDecorationRows>(static_cast<uint32_t>(decoration)); }
Traits traits_of(spv::ExecutionMode mode) { return look_up<kExecutionModeRows>(static_cast<uint32_t>(mode)); }
Traits traits_of(spv::MemoryAccessMask mask) { return traits_of_mask(kMemoryAccessRows, static_cast<uint32_t>(mask)); }

Traits traits_of(spv::ImageOperandsMask mask) {
  return traits_of_mask(kImageOperandsRows, static_cast<uint32_t>(mask));
}

}  // namespace spvshrink::spirv
