#pragma once

#include <string>
#include <string_view>

#include "ir/module.h"

namespace spvshrink::ir {

// What becomes of an id such as %12. spirv-as numbers ids as they first appear, unless given --preserve-numeric-ids.
enum class NumericIds : uint8_t { Keep, Renumber };

// Assembles a module of the given SPIR-V version.
Result<Words> assemble(std::string_view text, uint32_t version, NumericIds ids = NumericIds::Keep);

struct TextStyle {
  bool friendly_names = false;  // Otherwise ids are numbers, which survive a round trip.
  bool header = true;
  bool indent = true;
};

Result<std::string> disassemble(WordSpan words, TextStyle style = {});

// Such as "%12".
inline std::string id_text(Id id) { return "%" + std::to_string(raw(id)); }
// Such as "OpLoad".
std::string opcode_name(Op opcode);

}  // namespace spvshrink::ir
