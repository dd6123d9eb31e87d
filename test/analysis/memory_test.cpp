#include "analysis/memory/memory.h"

#include <gtest/gtest.h>

#include "analysis/named.h"
#include "testing/shaders.h"

namespace spvshrink::analysis {
namespace {

using ir::Id;
using ir::Op;

// %10 to %12 are local variables, %20 to %22 buffers. %30 takes two pointers, and %40 and %41 are those.
ir::Module pointer_shader(const std::string& decorations, const std::string& body) {
  return testing::assembled(R"(
    OpCapability Shader
    OpCapability VariablePointers
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    )" + decorations + R"(
    %void = OpTypeVoid
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0
    %one = OpConstant %uint 1
    %either = OpSpecConstantTrue %bool
    %pair = OpTypeStruct %uint %uint
    %local = OpTypePointer Function %uint
    %buffer = OpTypePointer StorageBuffer %pair
    %word = OpTypePointer StorageBuffer %uint
    %slot = OpTypePointer Function %word
    %main_type = OpTypeFunction %void
    %copy_type = OpTypeFunction %void %local %local
    %20 = OpVariable %buffer StorageBuffer
    %21 = OpVariable %buffer StorageBuffer
    %22 = OpVariable %buffer StorageBuffer
    %30 = OpFunction %void None %copy_type
    %40 = OpFunctionParameter %local
    %41 = OpFunctionParameter %local
    %start = OpLabel
    %copied = OpLoad %uint %41
    OpStore %40 %copied
    OpReturn
    OpFunctionEnd
    %main = OpFunction %void None %main_type
    %entry = OpLabel
    %10 = OpVariable %local Function
    %11 = OpVariable %local Function
    %12 = OpVariable %slot Function
    %50 = OpAccessChain %word %20 %zero
    %51 = OpAccessChain %word %20 %one
    %52 = OpAccessChain %word %21 %one
    %53 = OpAccessChain %word %22 %one
    )" + body + "\nOpReturn\nOpFunctionEnd");
}

bool aliased_in(const ir::Module& module, uint32_t a, uint32_t b) {
  return ir::Context(module).get<Memory>().may_alias(Id{a}, Id{b});
}

TEST(Memory, TellsObjectsAndMembersApart) {
  const ir::Context context(pointer_shader("", ""));
  const Memory& memory = context.get<Memory>();
  EXPECT_EQ(memory.root(Id{51}), Id{20});
  EXPECT_EQ(memory.overlap(Id{50}, Id{51}), Overlap::None);
  EXPECT_EQ(memory.overlap(Id{51}, Id{52}), Overlap::None);
  EXPECT_EQ(memory.overlap(Id{51}, Id{20}), Overlap::Covered);
  EXPECT_EQ(memory.overlap(Id{20}, Id{51}), Overlap::Possible);
}

TEST(Memory, BuffersOnOneBindingOrDeclaredAliasedOverlap) {
  const ir::Module bound =
      pointer_shader("OpDecorate %20 Binding 1 OpDecorate %21 Binding 1 OpDecorate %22 Binding 2", "");
  EXPECT_TRUE(aliased_in(bound, 50, 52));
  EXPECT_FALSE(aliased_in(bound, 51, 53));
  const ir::Module declared = pointer_shader("OpDecorate %20 Aliased OpDecorate %22 Aliased", "");
  EXPECT_TRUE(aliased_in(declared, 50, 53));
  EXPECT_FALSE(aliased_in(declared, 51, 52));
}

TEST(Memory, FollowsPointersThroughSelectsAndVariables) {
  const ir::Context context(pointer_shader("", R"(
    %60 = OpSelect %word %either %50 %51
    OpStore %12 %60
    %61 = OpLoad %word %12
    %62 = OpSelect %word %either %52 %53)"));
  const Memory& memory = context.get<Memory>();
  EXPECT_EQ(memory.root(Id{61}), Id{20});
  EXPECT_TRUE(memory.may_alias(Id{61}, Id{50}));
  EXPECT_FALSE(memory.may_alias(Id{61}, Id{52}));
  EXPECT_EQ(memory.root(Id{62}), Id::None);
  EXPECT_TRUE(memory.may_alias(Id{62}, Id{53}));
}

TEST(Memory, ParametersOverlapOnlyIfACallMakesThem) {
  EXPECT_FALSE(aliased_in(pointer_shader("", "%70 = OpFunctionCall %void %30 %10 %11"), 40, 41));
  EXPECT_TRUE(aliased_in(pointer_shader("", "%70 = OpFunctionCall %void %30 %10 %10"), 40, 41));
  EXPECT_TRUE(aliased_in(pointer_shader("", ""), 40, 41));
}

TEST(Memory, ACallAccessesWhatItsCalleeDoes) {
  const ir::Context context(pointer_shader("", "%70 = OpFunctionCall %void %30 %10 %11"));
  const std::span<const Access> accesses = context.get<Memory>().accesses(context.index_of(Id{70}));
  ASSERT_EQ(accesses.size(), 2U);
  EXPECT_TRUE(accesses[0].pointer == Id{10} && accesses[0].writes && !accesses[0].reads);
  EXPECT_TRUE(accesses[1].pointer == Id{11} && accesses[1].reads && !accesses[1].writes);
}

TEST(Memory, KnowsWritesAndEffectsThatAreNoStores) {
  const ir::Context context(testing::compiled(R"(#version 450
    #extension GL_KHR_shader_subgroup_arithmetic : require
    layout(binding = 0) buffer A { uint counter; };
    layout(binding = 1) volatile buffer B { float flag; };
    layout(binding = 2, r32f) uniform image2D picture;
    void wait() { barrier(); }
    void main() {
      float whole;
      float part = modf(flag, whole);
      imageStore(picture, ivec2(0), vec4(subgroupAdd(part)));
      atomicAdd(counter, 1u);
      wait();
    })"));
  const Memory& memory = context.get<Memory>();
  const auto first = [&](Op opcode) { return testing::instructions_with(context, opcode).at(0); };
  EXPECT_TRUE(memory.effects(first(Op::OpLoad)).is_volatile);
  EXPECT_TRUE(memory.effects(first(Op::OpGroupNonUniformFAdd)).convergent);
  EXPECT_TRUE(memory.effects(first(Op::OpAtomicIAdd)).atomic);
  EXPECT_TRUE(memory.writes(first(Op::OpAtomicIAdd)));
  EXPECT_TRUE(memory.effects(first(Op::OpFunctionCall)).barrier);
  EXPECT_EQ(memory.root(memory.accesses(first(Op::OpImageWrite))[0].pointer),
            testing::variable_named(context, "picture"));
  EXPECT_FALSE(memory.effects(first(Op::OpImageWrite)).any());
}

TEST(Memory, ModfWritesThroughItsPointer) {
  ir::Module module = testing::assembled(R"(
    OpCapability Shader
    %glsl = OpExtInstImport "GLSL.std.450"
    %void = OpTypeVoid
    %float = OpTypeFloat 32
    %half = OpConstant %float 0.5
    %local = OpTypePointer Function %float
    %type = OpTypeFunction %void
    %main = OpFunction %void None %type
    %entry = OpLabel
    %whole = OpVariable %local Function
    %50 = OpExtInst %float %glsl Modf %half %whole
    OpReturn
    OpFunctionEnd)");
  const ir::Context context(std::move(module));
  EXPECT_TRUE(context.get<Memory>().writes(context.index_of(Id{50})));
  EXPECT_FALSE(context.get<Memory>().effects(context.index_of(Id{50})).barrier);
}

}  // namespace
}  // namespace spvshrink::analysis
