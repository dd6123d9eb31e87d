#pragma once

#include "ir/instruction.h"
#include "spirv/traits.h"

// The questions about an opcode that are asked most. spirv/traits.h says what each trait means.
namespace spvshrink::ir {

using spirv::Trait;

// The parts of a module before its functions, in order.
enum class Section : uint8_t { Capabilities, Settings, Debug, Annotations, Declarations };

inline Section section_of(Op opcode) {
  const spirv::Traits traits = spirv::traits_of(opcode);
  if (traits.has(Trait::Capability)) return Section::Capabilities;
  if (traits.has(Trait::Setting)) return Section::Settings;
  if (traits.has(Trait::Debug)) return Section::Debug;
  return traits.has(Trait::Annotation) ? Section::Annotations : Section::Declarations;
}

inline bool is_terminator(Op opcode) { return has(opcode, Trait::Terminator); }
inline bool is_branch(Op opcode) { return has(opcode, Trait::Branch); }
inline bool is_return(Op opcode) { return opcode == Op::OpReturn || opcode == Op::OpReturnValue; }
inline bool is_merge(Op opcode) { return opcode == Op::OpSelectionMerge || opcode == Op::OpLoopMerge; }
inline bool is_line(Op opcode) { return opcode == Op::OpLine || opcode == Op::OpNoLine; }
inline bool is_mode(Op opcode) { return opcode == Op::OpExecutionMode || opcode == Op::OpExecutionModeId; }
inline bool is_group_decoration(Op opcode) {
  return opcode == Op::OpGroupDecorate || opcode == Op::OpGroupMemberDecorate;
}
inline bool is_ext_inst(Op opcode) { return has(opcode, Trait::Extended); }
inline bool is_variable(Op opcode) { return has(opcode, Trait::Variable); }
inline bool describes_first_operand(Op opcode) { return has(opcode, Trait::Describes); }
inline bool describes_member(Op opcode) { return has(opcode, Trait::DescribesMember); }
// Any form of OpDecorate or OpMemberDecorate.
inline bool is_decoration(Op opcode) { return describes_first_operand(opcode) && has(opcode, Trait::Annotation); }
inline bool is_fixed_constant(Op opcode) { return has(opcode, Trait::Constant); }
inline bool is_spec_constant(Op opcode) { return has(opcode, Trait::SpecConstant); }
inline bool is_constant(Op opcode) { return is_fixed_constant(opcode) || is_spec_constant(opcode); }
inline bool is_access_chain(Op opcode) { return has(opcode, Trait::AccessChain); }
inline bool derives_pointer(Op opcode) { return has(opcode, Trait::Derives); }
inline bool is_atomic(Op opcode) { return has(opcode, Trait::Atomic); }
inline bool is_arithmetic(Op opcode) { return has(opcode, Trait::Pure); }

// The first operand of a branch that can be a label. Every id from there on is one.
inline size_t first_target_operand(const Instruction& branch) { return branch.is(Op::OpBranch) ? 0 : 1; }

// The first operand of an OpEntryPoint that lists its interface.
inline size_t first_interface_operand(const Instruction& entry_point) {
  size_t operand = 2;
  while (operand < entry_point.size() && !entry_point.operands[operand].is_id()) ++operand;
  return operand;
}

inline std::vector<Id> interface_variables(const Instruction& entry_point) {
  std::vector<Id> variables;
  for (size_t operand = first_interface_operand(entry_point); operand < entry_point.size(); ++operand)
    variables.push_back(entry_point.id(operand));
  return variables;
}

}  // namespace spvshrink::ir
