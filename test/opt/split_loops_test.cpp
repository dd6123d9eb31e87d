#include "ir/editor.h"
#include "opt/execution.h"
#include "opt/run_passes.h"
#include "testing/shaders.h"

namespace spvshrink::opt {
namespace {

using testing::count_opcode;
using testing::optimized;

class SplitLoops : public ::testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT_DEVICE(); }

  // x is 1 and y is 2 at run time, which the pass cannot know.
  static ir::Module shader(const std::string& body, const std::string& declarations = "") {
    return testing::compiled(R"(#version 450
      #extension GL_KHR_shader_subgroup_arithmetic : enable
      layout(binding = 0) buffer Data { uint A[64], B[64], C[64], M[8][8], count, last; };
      layout(constant_id = 0) const int x = 1;
      layout(constant_id = 1) const int y = 2;
      )" + declarations + "\nvoid main() {" +
                             body + "}");
  }

  // Checks the number of loops and the results, both for glslang's output and for SSA form.
  static void expect_loops(size_t loops, const ir::Module& module, const std::string& reason = "") {
    const std::string expected = testing::digest_of(module);
    for (const ir::Module& form : {module, optimized(module, {"--ssa"})}) {
      std::string explained;
      const ir::Module split = optimized(form, {"--split-loops"}, &explained);
      EXPECT_EQ(count_opcode(split, ir::Op::OpLoopMerge), loops) << explained;
      EXPECT_NE(explained.find(reason), std::string::npos) << explained;
      EXPECT_EQ(testing::digest_of(split), expected) << explained;
    }
  }

  static std::string counted(const std::string& body) { return "for (int i = 2; i < 14; ++i) {" + body + "}"; }
};

TEST_F(SplitLoops, IndependentStatementsGetALoopEach) {
  expect_loops(3, shader(counted("A[i] = i; B[i] += 2; C[i] = A[i - 1];")), "split into 3 loops");
}

TEST_F(SplitLoops, TwoStoresToOneArraySwapPlaces) { expect_loops(2, shader(counted("A[i] = 3; A[i + 1] = 5;"))); }

TEST_F(SplitLoops, ACycleStaysTogether) {
  expect_loops(2, shader(counted("A[i] = B[i - 1] + 1; C[i] = 7; B[i] = A[i] * 3;")));
}

TEST_F(SplitLoops, AScalarCarriedThroughAVariableKeepsItsUsersTogether) {
  expect_loops(2,
               shader("uint t = 1;" + counted("A[i] = t; t = t * 3 + B[i]; C[i] = t; M[1][i / 2] = i;") + "last = t;"));
}

TEST_F(SplitLoops, ATemporaryIsComputedAgainOnlyWhileItsInputsLast) {
  expect_loops(2, shader(counted("int j = i + 1; A[j] = 1; B[j] = A[j - 1];")));
  expect_loops(2, shader(counted("uint t = A[i]; A[i] = 0; B[i] = t;")));
  expect_loops(1, shader(counted("uint t = A[i]; A[i] = B[i]; B[i] = t;")));
}

TEST_F(SplitLoops, StepsOtherThanOneCount) {
  expect_loops(2, shader("for (int i = 0; i < 20; i += 2) { A[i] = i; C[i] = A[i + 2]; }"));
  expect_loops(2, shader("for (int i = 20; i > 2; i -= 2) { A[i] = C[i + 1]; C[i] = A[i + 1]; }"));
  expect_loops(1, shader("for (int i = 20; i > 2; i -= 2) { A[i] = C[i + 2]; C[i] = A[i]; }"));
}

TEST_F(SplitLoops, AStepThatWrapsAroundIsNoProof) {
  expect_loops(
      1, shader("uint k = 0; for (int i = 0; i < 8; ++i, k += 0x80000000u) if (k == 0) { B[i] = A[k]; A[k] = i; }"));
}

TEST_F(SplitLoops, SymbolsCancelOnlyIfTheyAreTheSame) {
  expect_loops(1, shader(counted("A[i + x] = i; B[i] = A[i];")));
  expect_loops(1, shader(counted("A[x] = i; B[i] = A[y - 1];")));
  expect_loops(2, shader(counted("A[i + (count & 7)] = i; B[i] = A[i + (count & 7) + 1];")));
  expect_loops(2,
               shader(counted("A[i + (count & 1)] = i; B[i] = A[i + (count & 1)]; ++count;") + counted("C[i] = 0;")));
}

TEST_F(SplitLoops, NestsSplitAtEveryLevel) {
  expect_loops(
      4,
      shader(
          "for (int i = 1; i < 8; ++i) for (int j = 0; j < 7; ++j) { M[i][j] = j; A[8 * i + j] = M[i - 1][j + 1]; }"));
  expect_loops(
      3, shader("for (int i = 1; i < 8; ++i) for (int j = 0; j < 7; ++j) { M[i][j] = A[j]; A[j] = M[i - 1][j] + 1; }"));
}

TEST_F(SplitLoops, AConditionWithSideEffectsRunsOnce) {
  const std::string next = "uint calls = 0; uint next() { return ++calls; }";
  expect_loops(2, shader(counted("if ((atomicAdd(count, 1) & 1) == 0) { A[i] = 1; B[i] = 2; } C[i] = 3;")));
  expect_loops(2, shader(counted("if ((next() & 1) == 0) { A[i] = 1; B[i] = 2; } C[i] = 3;"), next));
  expect_loops(1, shader("count = 0; for (int i = 0; atomicAdd(count, 1) < 9; ++i) { A[i] = 1; B[i] = 2; }"),
               "side effects");
  expect_loops(1, shader("for (int i = 0; next() < 9; ++i) { A[i] = 1; B[i] = 2; }", next), "side effects");
}

TEST_F(SplitLoops, TheExitMustNotReadWhatTheLoopWrites) {
  expect_loops(1, shader("count = 20; for (int i = 0; i < count; ++i) { A[i] = 1; --count; }"),
               "memory that it writes");
  expect_loops(2, shader("for (int i = 0; i < (count & 15) + 3; ++i) { A[i] = 1; B[i] = 2; }"));
  expect_loops(2, shader("for (int i = 1; i < 60; i *= 3) { A[i] = 1; B[i] = 2; }"));
}

TEST_F(SplitLoops, TwoBuffersOnOneBindingOverlap) {
  expect_loops(1,
               shader(counted("A[i] = i; B[i] = same[i + 1];"), "layout(binding = 0) buffer Same { uint same[64]; };"));
  expect_loops(
      2, shader(counted("A[i] = i; B[i] = other[i + 1];"), "layout(binding = 1) buffer Other { uint other[64]; };"));
}

TEST_F(SplitLoops, AliasedBuffersOverlap) {
  const ir::Context plain(
      shader(counted("A[i] = i; B[i] = other[i + 1];"), "layout(binding = 1) buffer Other { uint other[64]; };"));
  ir::Editor editor(plain);
  for (const ir::Index index : plain.globals())
    if (plain[index].is(ir::Op::OpVariable))
      editor.add_global(
          ir::statement(ir::Op::OpDecorate, {plain[index].result, ir::literal(spv::Decoration::Aliased)}));
  expect_loops(1, editor.finish());
}

TEST_F(SplitLoops, PointerParametersOverlapIfACallerSaysSo) {
  const ir::Context distinct(
      shader("uint p[64] = A, q[64] = B; f(p, q); A = p; B = q;",
             "void f(inout uint p[64], inout uint q[64]) {" + counted("p[i] = i; C[i] = q[i + 1];") + "}"));
  expect_loops(2, distinct.module());
  ir::Editor editor(distinct);
  for (const ir::Index index : distinct.code())
    if (distinct[index].is(ir::Op::OpFunctionCall)) editor.modify(index).operands[2] = distinct[index].id(1);
  expect_loops(1, editor.finish());
}

TEST_F(SplitLoops, ADoWhileKeepsTheValueThatIsUsedAfterIt) {
  expect_loops(2, shader("int i = 0; uint v; do { v = A[i]; A[i] = i; } while (++i < 9); last = v + i;"));
  expect_loops(
      1, shader("int i = 0; uint v; do { A[i + 1] = B[i]; v = A[i]; B[i + 1] = v + 5; } while (++i < 9); last = v;"));
}

TEST_F(SplitLoops, BreakContinueAndReturn) {
  expect_loops(2,
               shader("bool found = false;" + counted("A[i] = 1; if (i == 5 + x) { found = true; break; } B[i] = 2;") +
                      "last = uint(found);"));
  expect_loops(1, shader(counted("A[i] = i; if (A[i - 1] == 6) break; B[i] = 2;")), "memory that it writes");
  expect_loops(2, shader(counted("A[i] = i; if ((A[i + 1] & 1) == 0) continue; B[i] = 2;")));
  expect_loops(1, shader(counted("A[i] = 1; if (i == 5 + x) return; B[i] = 2;")), "return");
}

// glslang gives every break a block of its own, but other compilers branch straight from the header.
TEST_F(SplitLoops, ASelectionHeaderThatBreaksOutOfASwitchStays) {
  expect_loops(2, testing::assembled(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %array ArrayStride 4
    OpDecorate %Data Block
    OpMemberDecorate %Data 0 Offset 0
    OpMemberDecorate %Data 1 Offset 32
    OpDecorate %data DescriptorSet 0
    OpDecorate %data Binding 0
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0
    %one = OpConstant %uint 1
    %eight = OpConstant %uint 8
    %array = OpTypeArray %uint %eight
    %Data = OpTypeStruct %array %array
    %data_pointer = OpTypePointer StorageBuffer %Data
    %uint_pointer = OpTypePointer StorageBuffer %uint
    %data = OpVariable %data_pointer StorageBuffer
    %main = OpFunction %void None %signature
    %entry = OpLabel
      OpBranch %loop
    %loop = OpLabel
      %i = OpPhi %uint %zero %entry %next %latch
      %more = OpULessThan %bool %i %eight
      OpLoopMerge %done %latch None
      OpBranchConditional %more %body %done
    %body = OpLabel
      OpSelectionMerge %after_switch None
      OpSwitch %i %case
    %case = OpLabel
      %leaves = OpUGreaterThan %bool %i %one
      OpSelectionMerge %rest None
      OpBranchConditional %leaves %after_switch %rest
    %rest = OpLabel
      %a = OpAccessChain %uint_pointer %data %zero %i
      OpStore %a %one
      OpBranch %after_switch
    %after_switch = OpLabel
      %b = OpAccessChain %uint_pointer %data %one %i
      OpStore %b %one
      OpBranch %latch
    %latch = OpLabel
      %next = OpIAdd %uint %i %one
      OpBranch %loop
    %done = OpLabel
      OpReturn
    OpFunctionEnd)"));
}

TEST_F(SplitLoops, DeclinesAroundOtherInvocations) {
  expect_loops(1, shader(counted("A[i] = 1; barrier(); B[i] = 2;")), "barrier");
  expect_loops(1, shader(counted("A[i] = subgroupAdd(i); B[i] = 2;")), "subgroup");
  expect_loops(1, shader(counted("A[i] = 1; v = i;"), "layout(binding = 1) volatile buffer V { uint v; };"),
               "volatile");
}

TEST_F(SplitLoops, WithALimitOnlyLoopsUnderPressureSplit) {
  const ir::Module module =
      shader(counted("A[i] = 1; B[i] = 2;") +
             counted("A[i] = C[i] * (C[i + 1] * (C[i + 2] * (C[i + 3] * (C[i + 4] * C[i + 5])))); B[i] = 2;"));
  EXPECT_EQ(count_opcode(optimized(module, {"--split-loops=5"}), ir::Op::OpLoopMerge), 3);
  EXPECT_EQ(count_opcode(optimized(module, {"--split-loops=50"}), ir::Op::OpLoopMerge), 2);
}

TEST(SplitLoopsYield, ThirtyGeneratedShadersGainAtLeast165Loops) {
  size_t added = 0;
  for (unsigned seed = 100; seed < 130; ++seed) {
    const ir::Module module = testing::generated(seed, 2);
    added += count_opcode(optimized(module, {"--split-loops"}), ir::Op::OpLoopMerge) -
             count_opcode(module, ir::Op::OpLoopMerge);
  }
  RecordProperty("added", static_cast<int>(added));
  EXPECT_GE(added, 165);
}

}  // namespace
}  // namespace spvshrink::opt
