#include "ir/meaning.h"

#include <algorithm>
#include <unordered_set>

namespace spvshrink::ir {
namespace {

// The ids with a decoration that is not understood, their own or a member's.
struct StrangelyDecorated {
  explicit StrangelyDecorated(const Context& context) {
    for (const Index index : context.section(Section::Annotations)) {
      const Instruction& note = context[index];
      if (is_decoration(note.opcode) && !has(Decoration(note).kind(), Trait::Known))
        ids.insert(Description(note).target());
      if (is_group_decoration(note.opcode) && ids.contains(Description(note).target()))
        note.for_each_id([&](Id id) { ids.insert(id); });
    }
  }

  std::unordered_set<Id> ids;
};

spirv::Traits traits_of(const Operand& operand) {
  if (operand.kind == Operand::Kind::MemoryAccessMask) return spirv::traits_of(spv::MemoryAccessMask{operand.word});
  if (operand.kind == Operand::Kind::ImageOperandsMask) return spirv::traits_of(spv::ImageOperandsMask{operand.word});
  return {Trait::Known};
}

}  // namespace

ExtendedSet extended_set(const Context& context, const Instruction& instruction) {
  if (!is_ext_inst(instruction.opcode)) return ExtendedSet::None;
  const std::string name = String(context.definition(ExtInst(instruction).set())).text();
  if (name == "GLSL.std.450") return ExtendedSet::Glsl;
  if (name == "OpenCL.std") return ExtendedSet::OpenCl;
  if (name.find("DebugInfo") != std::string::npos) return ExtendedSet::DebugInfo;
  return name.starts_with("NonSemantic.") ? ExtendedSet::NonSemantic : ExtendedSet::Other;
}

spirv::Traits traits_of(const Context& context, const Instruction& instruction) {
  for (const Operand& operand : instruction.operands)
    if (!traits_of(operand).has(Trait::Known)) return {};
  const std::unordered_set<Id>& strange = context.get<StrangelyDecorated>().ids;
  if (!strange.empty() && strange.contains(instruction.result)) return {};
  if (!is_ext_inst(instruction.opcode)) return spirv::traits_of(instruction.opcode);
  return spirv::traits_of(extended_set(context, instruction), ExtInst(instruction).number());
}

bool has_volatile_operand(const Instruction& instruction) {
  return std::any_of(instruction.operands.begin(), instruction.operands.end(),
                     [](const Operand& operand) { return traits_of(operand).has(Trait::Volatile); });
}

bool is_debug_info(const Context& context, const Instruction& instruction) {
  return is_line(instruction.opcode) || extended_set(context, instruction) == ExtendedSet::DebugInfo;
}

bool has_side_effects(const Context& context, const Instruction& instruction) {
  const spirv::Traits traits = traits_of(context, instruction);
  if (traits.has(Trait::Observes)) return has_volatile_operand(instruction);
  return !instruction.is(Op::OpPhi) &&
         !traits.has_any({Trait::Pure, Trait::Constant, Trait::SpecConstant, Trait::Variable, Trait::Type});
}

}  // namespace spvshrink::ir
