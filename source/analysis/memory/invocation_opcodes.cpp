#include "analysis/memory/invocation_opcodes.h"

namespace spvshrink::analysis {

using ir::Op;

bool is_subgroup_operation(Op opcode) {
  constexpr Op kQuadAll{5110};
  constexpr Op kQuadAny{5111};
  constexpr Op kPartition{5296};
  return (Op::OpGroupAll <= opcode && opcode <= Op::OpGroupSMax) ||
         (Op::OpGroupNonUniformElect <= opcode && opcode <= Op::OpGroupNonUniformQuadSwap) ||
         opcode == Op::OpSubgroupBallotKHR || opcode == Op::OpSubgroupFirstInvocationKHR ||
         (Op::OpSubgroupAllKHR <= opcode && opcode <= Op::OpSubgroupReadInvocationKHR) ||
         (Op::OpGroupIAddNonUniformAMD <= opcode && opcode <= Op::OpGroupSMaxNonUniformAMD) ||
         (Op::OpSubgroupShuffleINTEL <= opcode && opcode <= Op::OpSubgroupShuffleXorINTEL) || opcode == kQuadAll ||
         opcode == kQuadAny || opcode == kPartition;
}

bool takes_derivative(Op opcode) {
  switch (opcode) {
    case Op::OpImageSampleImplicitLod:
    case Op::OpImageSampleDrefImplicitLod:
    case Op::OpImageSampleProjImplicitLod:
    case Op::OpImageSampleProjDrefImplicitLod:
    case Op::OpImageSparseSampleImplicitLod:
    case Op::OpImageSparseSampleDrefImplicitLod:
    case Op::OpImageSparseSampleProjImplicitLod:
    case Op::OpImageSparseSampleProjDrefImplicitLod:
    case Op::OpImageQueryLod:
      return true;
    default:
      return Op::OpDPdx <= opcode && opcode <= Op::OpFwidthCoarse;
  }
}

bool reads_texture(Op opcode) {
  return (Op::OpImageSampleImplicitLod <= opcode && opcode <= Op::OpImageDrefGather) ||
         (Op::OpImageSparseSampleImplicitLod <= opcode && opcode <= Op::OpImageSparseDrefGather);
}

}  // namespace spvshrink::analysis
