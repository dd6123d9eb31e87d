#include "reflect/source_places.h"

#include <fmt/core.h>
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include <algorithm>

#include "ir/queries.h"
#include "ir/text.h"

namespace spvshrink::reflect {
namespace {

constexpr size_t kLongestDescription = 100;

// The disassembler needs only the types of numbers, and the instruction set.
std::string assembly_of(const ir::Context& module, const ir::Instruction& instruction) {
  ir::Module alone{.bound = module.id_limit()};
  if (ir::is_ext_inst(instruction.opcode)) alone.instructions = {module.definition(ir::ExtInst(instruction).set())};
  if (ir::is_constant(instruction.opcode) && ir::scalar_width(module, instruction.type) != 0)
    alone.instructions = {module.definition(instruction.type)};
  alone.instructions.push_back(instruction);
  Result<std::string> text = ir::disassemble(ir::serialize(alone), {.header = false, .indent = false});
  if (!text || text->empty()) return ir::opcode_name(instruction.opcode);
  text->pop_back();
  const std::string line = text->substr(text->rfind('\n') + 1);
  return line.size() > kLongestDescription ? line.substr(0, kLongestDescription) + "..." : line;
}

}  // namespace

std::vector<SourcePlace> source_places(const ir::Context& module) {
  std::vector<SourcePlace> places(module.size());
  SourcePlace current;
  for (const ir::Index index : module.instructions()) {
    const ir::Instruction& instruction = module[index];
    const auto is_debug = [&](uint32_t number) {
      return ir::is_ext_inst(instruction.opcode) && ir::ExtInst(instruction).number() == number &&
             ir::extended_set(module, instruction) == ir::ExtendedSet::DebugInfo;
    };
    if (instruction.is(ir::Op::OpLine)) {
      current = {ir::Line(instruction).file(), ir::Line(instruction).line()};
    } else if (is_debug(NonSemanticShaderDebugInfo100DebugLine)) {
      const ir::DebugLine line(instruction);
      current = {ir::DebugSource(module.definition(line.source())).file(),
                 static_cast<uint32_t>(ir::constant_value(module, line.first_line()).value_or(0))};
    } else if (instruction.is(ir::Op::OpNoLine) || is_debug(NonSemanticShaderDebugInfo100DebugNoLine)) {
      current = {};
    }
    places[index] = current;
    // glslang gives no line to the phi of a short-circuit operator, or to the branch on it.
    if (current.line == 0 && !instruction.operands.empty() &&
        (instruction.is(ir::Op::OpPhi) || ir::is_branch(instruction.opcode))) {
      const ir::Index first = module.index_of(instruction.operands.front().id());
      if (first < index && module.block_of(first).valid()) places[index] = places[first];
    }
    if (ir::is_terminator(instruction.opcode)) current = {};
  }
  return places;
}

std::string describe_instruction(const ir::Context& module, ir::Index index) {
  const ir::Instruction& instruction = module[index];
  std::string text = assembly_of(module, instruction);
  const std::string name = ir::is_variable(instruction.opcode) ? ir::name_of(module, instruction.result) : "";
  const SourcePlace place = index < module.size() ? source_places(module)[index] : SourcePlace();
  if (!name.empty()) {
    text += " (" + name + ")";
  } else if (place.line != 0) {
    text += fmt::format(" ({}:{})", ir::String(module.definition(place.file)).text(), place.line);
  }
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < ' ' || letter == 0x7F; }, '?');
  return text;
}

}  // namespace spvshrink::reflect
