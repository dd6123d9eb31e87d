#include "report/trigger.h"

#include <set>

#include "ir/views.h"
#include "support/hash.h"

namespace spvshrink::report {
namespace {

using ir::Op;

// What tells one use of the opcode from another.
uint64_t variety_of(const ir::Instruction& instruction) {
  const auto number = [](auto value) { return static_cast<uint64_t>(value); };
  switch (instruction.opcode) {
    case Op::OpCapability:
      return number(ir::Capability(instruction).capability());
    case Op::OpEntryPoint:
      return number(ir::EntryPoint(instruction).model());
    case Op::OpExecutionMode:
      return number(ir::ExecutionMode(instruction).mode());
    case Op::OpDecorate:
    case Op::OpMemberDecorate: {
      const ir::Decoration decoration(instruction);
      return number(decoration.kind()) << 32 | (decoration.kind() == spv::Decoration::BuiltIn ? decoration.value() : 0);
    }
    case Op::OpTypeInt:
    case Op::OpTypeFloat:
      return ir::NumberType(instruction).width();
    case Op::OpTypePointer:
      return number(ir::PointerType(instruction).storage());
    case Op::OpTypeImage:
      return number(ir::ImageType(instruction).dim());
    case Op::OpSpecConstantOp:
      return number(ir::SpecConstantOp(instruction).operation());
    case Op::OpExtInst:
      return ir::ExtInst(instruction).number();
    default:
      return 0;
  }
}

}  // namespace

uint64_t trigger_of(const ir::Module& reduced) {
  std::set<std::pair<Op, uint64_t>> parts;
  for (const ir::Instruction& instruction : reduced.instructions) {
    // Which of these feeds an operation is the search's choice.
    const bool is_filler = ir::is_fixed_constant(instruction.opcode) || instruction.is(Op::OpUndef);
    if (!is_filler) parts.emplace(instruction.opcode, variety_of(instruction));
  }
  uint64_t hash = 0;
  for (const auto& [opcode, variety] : parts)
    hash = hash_combine(hash_combine(hash, static_cast<uint32_t>(opcode)), variety);
  return hash;
}

}  // namespace spvshrink::report
