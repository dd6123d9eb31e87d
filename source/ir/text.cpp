#include "ir/text.h"

#include "ir/spirv_tools_handles.h"

namespace spvshrink::ir {

Result<Words> assemble(std::string_view text, uint32_t version) {
  spv_binary binary = nullptr;
  Diagnostic diagnostic;
  if (spvTextToBinaryWithOptions(make_tools_context().get(), text.data(), text.size(),
                                 SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS, &binary,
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
      SPV_SUCCESS)
    return Error{diagnostic.message()};
  std::string result(text->str, text->length);
  spvTextDestroy(text);
  return result;
}

std::string opcode_name(Op opcode) { return std::string("Op") + spvOpcodeString(static_cast<uint32_t>(opcode)); }

}  // namespace spvshrink::ir
