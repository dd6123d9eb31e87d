#include <gtest/gtest.h>

#include "testing/named_module.h"
#include "testing/shaders.h"
#include "transform/cfg/merge_blocks.h"
#include "transform/sweep.h"

namespace spvshrink::testing {
namespace {

size_t joined_blocks(bool reconverges, transform::Reconvergence reconvergence) {
  ir::Module module = named_module(R"(%entry = OpLabel
OpBranch %loop
%loop = OpLabel
OpLoopMerge %done %continue None
OpBranchConditional %maybe %body %last
%body = OpLabel
OpBranch %more
%more = OpLabel
OpBranch %continue
%continue = OpLabel
OpBranch %loop
%last = OpLabel
OpBranch %done
%done = OpLabel
OpReturn
)")
                          .module;
  for (ir::Instruction& mode : module.instructions)
    if (reconverges && mode.is(ir::Op::OpExecutionMode))
      mode.operands = {mode.id(0), ir::literal(spv::ExecutionMode::SubgroupUniformControlFlowKHR)};
  const ir::Context context(std::move(module));
  ir::Editor editor(context);
  const size_t joined = transform::merge_blocks(editor, reconvergence);
  EXPECT_EQ(reconverges ? "" : validation_error(editor.finish()), "");
  return joined;
}

TEST(MergeBlocks, PromisedReconvergenceLeavesMergeAndContinueBlocksAlone) {
  EXPECT_EQ(joined_blocks(false, transform::Reconvergence::Preserve), 3U);
  EXPECT_EQ(joined_blocks(true, transform::Reconvergence::Preserve), 1U);
  EXPECT_EQ(joined_blocks(true, transform::Reconvergence::Ignore), 3U);
}

TEST(Sweep, DebugInformationKeepsNoVariableAlive) {
  const NamedModule input = named_module(R"(OpCapability Shader
%debug = OpExtInstImport "OpenCL.DebugInfo.100"
OpMemoryModel Logical GLSL450
OpEntryPoint Vertex %main "main"
%name = OpString "v"
%void = OpTypeVoid
%fn = OpTypeFunction %void
%int = OpTypeInt 32 1
%bits = OpConstant %int 32
%private = OpTypePointer Private %int
%v = OpVariable %private Private
%source = OpExtInst %void %debug DebugSource %name
%unit = OpExtInst %void %debug DebugCompilationUnit 1 4 %source HLSL
%type = OpExtInst %void %debug DebugTypeBasic %name %bits Signed
%global = OpExtInst %void %debug DebugGlobalVariable %name %type %source 1 1 %unit %name %v None
%main = OpFunction %void None %fn
%entry = OpLabel
OpReturn
OpFunctionEnd
)");
  const ir::Context context(input.module);
  ir::Editor editor(context);
  transform::sweep(editor, [](ir::Index) { return transform::Keep::No; });
  const ir::Module swept = editor.finish();
  EXPECT_EQ(validation_error(swept), "");
  EXPECT_EQ(count_opcode(swept, ir::Op::OpVariable), 0U);
  EXPECT_EQ(count_opcode(swept, ir::Op::OpExtInst), 3U);
}

}  // namespace
}  // namespace spvshrink::testing
