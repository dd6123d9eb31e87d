#include "ir/module.h"

#include <algorithm>

#include "ir/spirv_tools_handles.h"

namespace spvshrink::ir {
namespace {

Operand::Kind kind_of(spv_operand_type_t type) {
  switch (type) {
    case SPV_OPERAND_TYPE_ID:
    case SPV_OPERAND_TYPE_TYPE_ID:
    case SPV_OPERAND_TYPE_SCOPE_ID:
    case SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID:
      return Operand::Kind::Id;
    case SPV_OPERAND_TYPE_LITERAL_STRING:
    case SPV_OPERAND_TYPE_OPTIONAL_LITERAL_STRING:
      return Operand::Kind::String;
    case SPV_OPERAND_TYPE_MEMORY_ACCESS:
      return Operand::Kind::MemoryAccessMask;
    case SPV_OPERAND_TYPE_IMAGE:
      return Operand::Kind::ImageOperandsMask;
    default:
      return Operand::Kind::Literal;
  }
}

spv_result_t add_instruction(void* target, const spv_parsed_instruction_t* parsed) {
  Module& module = *static_cast<Module*>(target);
  Instruction instruction{static_cast<Op>(parsed->opcode), Id{parsed->type_id}, Id{parsed->result_id}};
  instruction.serial = module.next_serial++;
  const size_t leading_words = instruction.word_count();
  instruction.operands.reserve(parsed->num_words - leading_words);
  for (const spv_parsed_operand_t& operand : std::span(parsed->operands, parsed->num_operands)) {
    if (operand.offset < leading_words) continue;
    for (const uint32_t word : std::span(parsed->words + operand.offset, operand.num_words))
      instruction.operands.emplace_back(word, kind_of(operand.type));
  }
  module.instructions.push_back(std::move(instruction));
  return SPV_SUCCESS;
}

}  // namespace

Result<Module> parse(WordSpan words) {
  Words swapped;
  // SPIRV-Tools reads the other byte order too, but garbles its strings.
  if (!words.empty() && words[0] == __builtin_bswap32(spv::MagicNumber)) {
    swapped.reserve(words.size());
    for (const uint32_t word : words) swapped.push_back(__builtin_bswap32(word));
    words = swapped;
  }
  if (words.empty() || words[0] != spv::MagicNumber) return Error{"not SPIR-V: the magic number is missing"};
  if (words.size() < kHeaderWords) return Error{"the SPIR-V header is cut short"};

  Module module{words[1], words[2], words[3], words[4]};
  module.instructions.reserve(count_instructions(words));
  Diagnostic diagnostic;
  if (spvBinaryParse(make_tools_context().get(), &module, words.data(), words.size(), nullptr, add_instruction,
                     diagnostic.out()) != SPV_SUCCESS)
    return Error{diagnostic.message()};
  return module;
}

Words serialize(const Module& module) {
  size_t total = kHeaderWords;
  for (const Instruction& instruction : module.instructions) total += instruction.word_count();
  Words words{spv::MagicNumber, module.version, module.generator, module.bound, module.schema};
  words.reserve(total);
  for (const Instruction& instruction : module.instructions) {
    words.push_back(static_cast<uint32_t>(instruction.word_count()) << 16 | static_cast<uint32_t>(instruction.opcode));
    if (instruction.type != Id::None) words.push_back(raw(instruction.type));
    if (instruction.result != Id::None) words.push_back(raw(instruction.result));
    for (const Operand& operand : instruction.operands) words.push_back(operand.word);
  }
  return words;
}

size_t count_instructions(WordSpan words) {
  size_t count = 0;
  for (size_t at = kHeaderWords; at < words.size(); at += std::max(1U, words[at] >> 16)) ++count;
  return count;
}

}  // namespace spvshrink::ir
