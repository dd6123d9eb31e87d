#include "ir/instruction.h"

#include <algorithm>

namespace spvshrink::ir {

void append_string(Operands& operands, std::string_view text) {
  for (size_t start = 0; start <= text.size(); start += 4) {
    uint32_t word = 0;
    for (size_t byte = 0; byte < 4 && start + byte < text.size(); ++byte)
      word |= uint32_t{static_cast<uint8_t>(text[start + byte])} << (8 * byte);
    operands.emplace_back(word, Operand::Kind::String);
  }
}

std::string Instruction::string(size_t operand) const {
  std::string text;
  for (; operand < size(); ++operand) {
    for (uint32_t shift = 0; shift < 32; shift += 8) {
      const auto letter = static_cast<char>(operands[operand].word >> shift);
      if (letter == '\0') return text;
      text += letter;
    }
  }
  return text;
}

void Instruction::erase_operands(size_t first, size_t count) {
  if (first >= size()) return;
  const auto start = operands.begin() + static_cast<ptrdiff_t>(first);
  operands.erase(start, start + static_cast<ptrdiff_t>(std::min(count, size() - first)));
}

}  // namespace spvshrink::ir
