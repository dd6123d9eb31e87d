#include "report/trigger.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "ir/queries.h"
#include "ir/views.h"
#include "report/source_names.h"
#include "spirv/scalar.h"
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

// What counts a loop's rounds, bounds them, or keeps an index in range.
bool is_bookkeeping(Op opcode) {
  constexpr std::array kArithmetic = {Op::OpIAdd, Op::OpISub, Op::OpBitwiseAnd, Op::OpBitcast, Op::OpLoopMerge};
  return std::ranges::count(kArithmetic, opcode) > 0 || spirv::comparison_of(opcode);
}

}  // namespace

Weight weight_of(const ir::Context& context, ir::Index index) {
  const Op opcode = context[index].opcode;
  if (ir::is_variable(opcode) || ir::is_spec_constant(opcode)) return Weight::Variable;
  if (!context.block_of(index).valid() || ir::is_debug_info(context, context[index])) return Weight::None;
  for (const Op frame : {Op::OpLabel, Op::OpBranch, Op::OpSelectionMerge, Op::OpReturn, Op::OpUnreachable, Op::OpUndef})
    if (opcode == frame) return Weight::None;
  for (const Op plumbing : {Op::OpLoad, Op::OpStore, Op::OpCopyObject, Op::OpCompositeExtract, Op::OpCompositeConstruct,
                            Op::OpFunctionCall, Op::OpReturnValue, Op::OpBranchConditional, Op::OpPhi})
    if (opcode == plumbing) return Weight::Plumbing;
  return ir::is_access_chain(opcode) ? Weight::Plumbing : Weight::Specific;
}

TellingOperations telling_operations(const ir::Module& reduced) {
  constexpr size_t kMostOperations = 10;
  const ir::Context context(reduced);
  const SourceNames names(context);
  const bool has_loop = std::ranges::count(reduced.instructions, Op::OpLoopMerge, &ir::Instruction::opcode) > 0;
  std::set<std::string> specific;
  std::set<std::string> plumbing;
  for (const ir::Index index : context.code()) {
    const Weight weight = weight_of(context, index);
    if (weight == Weight::Plumbing) plumbing.insert(names.operation(context[index]));
    if (weight == Weight::Specific && !(has_loop && is_bookkeeping(context[index].opcode)))
      specific.insert(names.operation(context[index]));
  }
  if (specific.size() > kMostOperations) return {};
  if (!specific.empty()) return {fmt::format("{}{}", fmt::join(specific, ", "), has_loop ? " with a loop" : ""), false};
  if (has_loop) return {"a loop"};
  return {plumbing.empty() ? "an empty shader" : fmt::format("{}", fmt::join(plumbing, ", "))};
}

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
