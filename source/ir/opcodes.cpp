#include "ir/opcodes.h"

namespace spvshrink::ir {
namespace {

bool between(Op opcode, Op first, Op last) { return first <= opcode && opcode <= last; }

constexpr Op kOpConstantCompositeReplicate{4461};
constexpr Op kOpSpecConstantCompositeReplicate{4462};

}  // namespace

Section section_of(Op opcode) {
  switch (opcode) {
    case Op::OpCapability:
      return Section::Capabilities;
    case Op::OpExtension:
    case Op::OpExtInstImport:
    case Op::OpMemoryModel:
    case Op::OpSamplerImageAddressingModeNV:
    case Op::OpEntryPoint:
    case Op::OpExecutionMode:
    case Op::OpExecutionModeId:
      return Section::Settings;
    case Op::OpString:
    case Op::OpSource:
    case Op::OpSourceContinued:
    case Op::OpSourceExtension:
    case Op::OpName:
    case Op::OpMemberName:
    case Op::OpModuleProcessed:
      return Section::Debug;
    case Op::OpDecorationGroup:
    case Op::OpGroupDecorate:
    case Op::OpGroupMemberDecorate:
      return Section::Annotations;
    default:
      return describes_first_operand(opcode) ? Section::Annotations : Section::Declarations;
  }
}

bool is_terminator(Op opcode) {
  return between(opcode, Op::OpBranch, Op::OpUnreachable) || opcode == Op::OpTerminateInvocation ||
         opcode == Op::OpIgnoreIntersectionKHR || opcode == Op::OpTerminateRayKHR || opcode == Op::OpEmitMeshTasksEXT;
}

bool is_branch(Op opcode) { return between(opcode, Op::OpBranch, Op::OpSwitch); }
bool is_merge(Op opcode) { return opcode == Op::OpSelectionMerge || opcode == Op::OpLoopMerge; }
bool is_line(Op opcode) { return opcode == Op::OpLine || opcode == Op::OpNoLine; }
bool is_ext_inst(Op opcode) { return opcode == Op::OpExtInst || opcode == kOpExtInstWithForwardRefs; }
bool is_variable(Op opcode) { return opcode == Op::OpVariable || opcode == kOpUntypedVariable; }

bool describes_first_operand(Op opcode) {
  return opcode == Op::OpName || opcode == Op::OpDecorate || opcode == Op::OpDecorateId ||
         opcode == Op::OpDecorateString || describes_member(opcode);
}

bool describes_member(Op opcode) {
  return opcode == Op::OpMemberName || opcode == Op::OpMemberDecorate || opcode == Op::OpMemberDecorateString;
}

bool is_fixed_constant(Op opcode) {
  return between(opcode, Op::OpConstantTrue, Op::OpConstantNull) || opcode == kOpConstantCompositeReplicate;
}

bool is_spec_constant(Op opcode) {
  return between(opcode, Op::OpSpecConstantTrue, Op::OpSpecConstantOp) || opcode == kOpSpecConstantCompositeReplicate;
}

bool is_access_chain(Op opcode) { return opcode == Op::OpAccessChain || opcode == Op::OpInBoundsAccessChain; }

bool derives_pointer(Op opcode) {
  return is_access_chain(opcode) || opcode == Op::OpPtrAccessChain || opcode == Op::OpInBoundsPtrAccessChain ||
         opcode == Op::OpImageTexelPointer || opcode == Op::OpCopyObject;
}

bool is_atomic(Op opcode) {
  return between(opcode, Op::OpAtomicLoad, Op::OpAtomicXor) || opcode == Op::OpAtomicFlagTestAndSet ||
         opcode == Op::OpAtomicFlagClear || opcode == Op::OpAtomicFMinEXT || opcode == Op::OpAtomicFMaxEXT ||
         opcode == Op::OpAtomicFAddEXT;
}

bool is_arithmetic(Op opcode) {
  return between(opcode, Op::OpVectorExtractDynamic, Op::OpSampledImage) ||
         between(opcode, Op::OpConvertFToU, Op::OpBitCount) || between(opcode, Op::OpSDot, Op::OpSUDotAccSat) ||
         between(opcode, Op::OpCopyLogical, Op::OpPtrDiff) || derives_pointer(opcode) || opcode == Op::OpImage ||
         opcode == Op::OpUndef || opcode == Op::OpImageSparseTexelsResident;
}

bool is_read(Op opcode) {
  return between(opcode, Op::OpImageSampleImplicitLod, Op::OpImageRead) ||
         between(opcode, Op::OpImageQueryFormat, Op::OpImageQuerySamples) ||
         between(opcode, Op::OpImageSparseSampleImplicitLod, Op::OpImageSparseDrefGather) ||
         between(opcode, Op::OpDPdx, Op::OpFwidthCoarse) || opcode == Op::OpImageSparseRead || opcode == Op::OpLoad ||
         opcode == Op::OpArrayLength;
}

size_t first_interface_operand(const Instruction& entry_point) {
  size_t operand = 2;
  while (operand < entry_point.size() && !entry_point.operands[operand].is_id()) ++operand;
  return operand;
}

}  // namespace spvshrink::ir
