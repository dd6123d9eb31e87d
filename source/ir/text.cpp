#include "ir/text.h"

#include <algorithm>

#include "ir/parser.h"
#include "ir/spirv_tools_handles.h"

namespace spvshrink::ir {
namespace {

// With its line end. A string may hold line ends too.
size_t length_of_first_line(std::string_view text) {
  bool quoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\n' && !quoted) return at + 1;
    if (text[at] == '"') quoted = !quoted;
    if (text[at] == '\\') ++at;
  }
  return text.size();
}

// The assembler takes "!N" for the word N, whatever the grammar expects there.
std::string with_raw_operands(std::string_view line, const Instruction& instruction) {
  const std::string name = opcode_name(instruction.opcode);
  std::string text = std::string(line.substr(0, line.find(name))) + name;
  if (instruction.type != Id::None) text += " " + id_text(instruction.type);
  for (const Operand& operand : instruction.operands)
    text += operand.is_id() ? " " + id_text(operand.id()) : " !" + std::to_string(operand.word);
  return text + "\n";
}

Result<std::string> disassemble_with_misfits(const Reading& reading, TextStyle style) {
  Module readable = reading.module;
  for (const Misfit& misfit : reading.misfits) {
    Operands& operands = readable.instructions[misfit.index].operands;
    std::transform(misfit.stand_in.end() - std::ssize(operands), misfit.stand_in.end(), operands.begin(),
                   literal<uint32_t>);
  }
  style.friendly_names = false;
  const Result<std::string> plain = disassemble(serialize(readable), style);
  if (!plain) return plain.error();
  std::string text;
  auto misfit = reading.misfits.begin();
  size_t index = 0;
  for (std::string_view rest = *plain; !rest.empty();) {
    const std::string_view line = rest.substr(0, length_of_first_line(rest));
    rest.remove_prefix(line.size());
    const bool is_instruction = !line.starts_with(';');
    const bool is_misfit = is_instruction && misfit != reading.misfits.end() && misfit->index == index;
    text += is_misfit ? with_raw_operands(line, reading.module.instructions[index]) : line;
    if (is_misfit) ++misfit;
    if (is_instruction) ++index;
  }
  return text;
}

}  // namespace

Result<Words> assemble(std::string_view text, uint32_t version, NumericIds ids) {
  const uint32_t options =
      ids == NumericIds::Keep ? SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS : SPV_TEXT_TO_BINARY_OPTION_NONE;
  spv_binary binary = nullptr;
  Diagnostic diagnostic;
  if (spvTextToBinaryWithOptions(make_tools_context().get(), text.data(), text.size(), options, &binary,
                                 diagnostic.out()) != SPV_SUCCESS)
    return Error{"line " + std::to_string(diagnostic.line()) + ": " + diagnostic.message()};
  Words words(binary->code, binary->code + binary->wordCount);
  spvBinaryDestroy(binary);
  words[1] = version;
  return words;
}

Result<std::string> disassemble(WordSpan words, TextStyle style) {
  uint32_t options = SPV_BINARY_TO_TEXT_OPTION_NONE;
  if (style.friendly_names) options |= SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES;
  if (!style.header) options |= SPV_BINARY_TO_TEXT_OPTION_NO_HEADER;
  if (style.indent) options |= SPV_BINARY_TO_TEXT_OPTION_INDENT;
  spv_text text = nullptr;
  Diagnostic diagnostic;
  if (spvBinaryToText(make_tools_context().get(), words.data(), words.size(), options, &text, diagnostic.out()) !=
      SPV_SUCCESS) {
    const Result<Reading> reading = read_binary(words);
    if (reading && !reading->misfits.empty()) return disassemble_with_misfits(*reading, style);
    return Error{diagnostic.message()};
  }
  std::string result(text->str, text->length);
  spvTextDestroy(text);
  return result;
}

std::string opcode_name(Op opcode) { return std::string("Op") + spvOpcodeString(static_cast<uint32_t>(opcode)); }

}  // namespace spvshrink::ir
