#include "ir/queries.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>

namespace spvshrink::ir {
namespace {

constexpr Op kOpTypeUntypedPointer{4417};

// What is said about an id stands before the declarations, so the many uses in code are never walked.
template <typename Predicate>
const Instruction* find_description(const Context& context, Id id, Predicate matches) {
  for (const Use& use : context.uses(id)) {
    if (use.user >= context.section(Section::Declarations).first) break;
    if (matches(context[use.user], use.operand)) return &context[use.user];
  }
  return nullptr;
}

const Instruction* find_direct_decoration(const Context& context, Id id, spv::Decoration decoration) {
  return find_description(context, id, [&](const Instruction& user, uint32_t operand) {
    return operand == 0 && (user.is(Op::OpDecorate) || user.is(Op::OpDecorateId) || user.is(Op::OpDecorateString)) &&
           user.as<spv::Decoration>(1) == decoration;
  });
}

bool touches_memory(const Context& context, const Instruction& instruction) {
  return std::any_of(instruction.operands.begin(), instruction.operands.end(),
                     [&](const Operand& operand) { return is_pointer_type(context, context.type_of(operand.id())); });
}

}  // namespace

bool is_type(const Instruction& instruction) {
  if (instruction.result == Id::None || instruction.type != Id::None) return false;
  return section_of(instruction.opcode) == Section::Declarations && !instruction.is(Op::OpLabel);
}

bool is_pointer_type(const Context& context, Id type) {
  const Op opcode = context.definition(type).opcode;
  return opcode == Op::OpTypePointer || opcode == kOpTypeUntypedPointer;
}

Id pointee_type(const Context& context, Id pointer_type) {
  const Instruction& type = context.definition(pointer_type);
  return type.is(Op::OpTypePointer) ? type.id(1) : Id::None;
}

spv::StorageClass storage_class_of(const Context& context, Id pointer) {
  const Id type = context.type_of(pointer);
  return is_pointer_type(context, type) ? context.definition(type).as<spv::StorageClass>(0) : spv::StorageClass::Max;
}

Id element_type(const Context& context, Id composite_type, uint64_t index) {
  const Instruction& type = context.definition(composite_type);
  return type.id(type.is(Op::OpTypeStruct) ? index : 0);
}

std::optional<uint64_t> element_count(const Context& context, Id composite_type) {
  const Instruction& type = context.definition(composite_type);
  if (type.is(Op::OpTypeStruct)) return type.size();
  if (type.is(Op::OpTypeVector) || type.is(Op::OpTypeMatrix)) return type.word(1);
  if (type.is(Op::OpTypeArray)) return constant_value(context, type.id(1));
  return std::nullopt;
}

std::optional<uint64_t> constant_value(const Context& context, Id id) {
  const Instruction& constant = context.definition(id);
  const Instruction& type = context.definition(constant.type);
  if (!is_fixed_constant(constant.opcode) || !(type.is(Op::OpTypeInt) || type.is(Op::OpTypeBool))) return std::nullopt;
  if (constant.is(Op::OpConstantTrue)) return 1;
  const uint64_t bits = uint64_t{constant.word(1)} << 32 | constant.word(0);
  return type.word(0) < 64 ? bits & ((uint64_t{1} << type.word(0)) - 1) : bits;
}

std::string name_of(const Context& context, Id id) {
  const Instruction* name =
      find_description(context, id, [](const Instruction& user, uint32_t) { return user.is(Op::OpName); });
  return name != nullptr ? name->string(1) : std::string();
}

const Instruction* find_decoration(const Context& context, Id id, spv::Decoration decoration) {
  const Instruction* found = find_direct_decoration(context, id, decoration);
  if (found != nullptr) return found;
  find_description(context, id, [&](const Instruction& user, uint32_t operand) {
    if (user.is(Op::OpGroupDecorate) && operand > 0) found = find_direct_decoration(context, user.id(0), decoration);
    return found != nullptr;
  });
  return found;
}

const Instruction* find_member_decoration(const Context& context, Id type, uint32_t member,
                                          spv::Decoration decoration) {
  return find_description(context, type, [&](const Instruction& user, uint32_t) {
    return user.is(Op::OpMemberDecorate) && user.word(1) == member && user.as<spv::Decoration>(2) == decoration;
  });
}

std::optional<uint32_t> decoration_value(const Context& context, Id id, spv::Decoration decoration) {
  const Instruction* found = find_decoration(context, id, decoration);
  return found != nullptr ? std::optional(Decoration(*found).value()) : std::nullopt;
}

std::optional<uint32_t> decoration_value(const Context& context, Id type, uint32_t member, spv::Decoration decoration) {
  const Instruction* found = find_member_decoration(context, type, member, decoration);
  return found != nullptr ? std::optional(Decoration(*found).value()) : std::nullopt;
}

bool has_capability(const Context& context, spv::Capability capability) {
  for (const Index index : context.section(Section::Capabilities))
    if (context[index].as<spv::Capability>(0) == capability) return true;
  return false;
}

bool has_execution_mode(const Context& context, spv::ExecutionMode mode) {
  for (const Index index : context.section(Section::Settings)) {
    const Instruction& setting = context[index];
    if ((setting.is(Op::OpExecutionMode) || setting.is(Op::OpExecutionModeId)) &&
        setting.as<spv::ExecutionMode>(1) == mode)
      return true;
  }
  return false;
}

bool is_entry_point(const Context& context, Id function) {
  return find_description(context, function, [](const Instruction& user, uint32_t operand) {
           return user.is(Op::OpEntryPoint) && operand == 1;
         }) != nullptr;
}

ExtendedSet extended_set(const Context& context, const Instruction& instruction) {
  if (!is_ext_inst(instruction.opcode)) return ExtendedSet::None;
  const std::string name = context.definition(instruction.id(0)).string(0);
  if (name == "GLSL.std.450") return ExtendedSet::Glsl;
  if (name == "OpenCL.std") return ExtendedSet::OpenCl;
  if (name.find("DebugInfo") != std::string::npos) return ExtendedSet::DebugInfo;
  return name.starts_with("NonSemantic.") ? ExtendedSet::NonSemantic : ExtendedSet::Other;
}

bool is_debug_info(const Context& context, const Instruction& instruction) {
  return is_line(instruction.opcode) || extended_set(context, instruction) == ExtendedSet::DebugInfo;
}

bool is_descriptive(const Context& context, const Use& use) {
  const Instruction& user = context[use.user];
  if (describes_first_operand(user.opcode) || user.is(Op::OpExecutionMode) || user.is(Op::OpExecutionModeId) ||
      user.is(Op::OpTypeForwardPointer))
    return use.operand == 0;
  if (user.is(Op::OpGroupDecorate) || user.is(Op::OpGroupMemberDecorate)) return use.operand > 0;
  if (user.is(Op::OpEntryPoint)) return use.operand > 1;
  return is_debug_info(context, user);
}

bool has_side_effects(const Context& context, const Instruction& instruction) {
  const Op opcode = instruction.opcode;
  if (opcode == Op::OpLoad) return (instruction.word(1) & static_cast<uint32_t>(spv::MemoryAccessMask::Volatile)) != 0;
  if (is_arithmetic(opcode) || is_read(opcode) || is_constant(opcode) || is_variable(opcode) || opcode == Op::OpPhi)
    return false;
  switch (extended_set(context, instruction)) {
    case ExtendedSet::Glsl:
      return instruction.word(1) == GLSLstd450Modf || instruction.word(1) == GLSLstd450Frexp;
    case ExtendedSet::OpenCl:
      return touches_memory(context, instruction);
    default:
      return !is_type(instruction);
  }
}

}  // namespace spvshrink::ir
