#include "ir/module.h"

#include <gtest/gtest.h>

#include "ir/editor.h"
#include "ir/queries.h"
#include "testing/named_module.h"
#include "testing/shaders.h"

namespace spvshrink::testing {
namespace {

ir::Words through_an_editor(ir::WordSpan words) {
  const ir::Context context(*ir::parse(words));
  return ir::serialize(ir::Editor(context).finish());
}

TEST(Module, EveryCorpusModuleRoundTrips) {
  for (const CorpusShader& shader : corpus()) EXPECT_EQ(through_an_editor(shader.words), shader.words) << shader.name;
}

TEST(Module, AKernelWithWideLiteralsRoundTripsInEveryVersion) {
  for (uint32_t minor = 0; minor <= 6; ++minor) {
    const ir::Words words = ir::serialize(assembled(R"(OpCapability Kernel
OpCapability Addresses
OpCapability Int64
%cl = OpExtInstImport "OpenCL.std"
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %main "four"
%void = OpTypeVoid
%long = OpTypeInt 64 0
%big = OpConstant %long 0x123456789
%fn = OpTypeFunction %void
%main = OpFunction %void None %fn
%entry = OpLabel
%bits = OpExtInst %long %cl popcount %big
OpSwitch %bits %end 0x100000000 %end
%end = OpLabel
OpReturn
OpFunctionEnd)",
                                                    ir::spirv_version(1, minor)));
    EXPECT_EQ(through_an_editor(words), words);
    EXPECT_EQ(words[1], ir::spirv_version(1, minor));
  }
}

TEST(Module, MisplacedInstructionsAndHugeIdsRoundTrip) {
  ir::Words words = ir::serialize(assembled(R"(%4000000000 = OpLabel
OpReturn
%2 = OpFunction %9 None %8
OpCapability Shader
%3 = OpFunction %9 None %8
OpFunctionEnd
OpName %4000000000 "far")"));
  words[3] = 1;
  EXPECT_EQ(through_an_editor(words), words);
  const ir::Context context(*ir::parse(words));
  EXPECT_EQ(context.uses(ir::Id{4000000000}).size(), 1U);
  EXPECT_TRUE(context.definition(ir::Id{9}).is(ir::Op::OpNop));
}

TEST(Module, TheOtherByteOrderKeepsItsStrings) {
  const ir::Words native = ir::serialize(named_module("%entry = OpLabel\nOpReturn\n").module);
  ir::Words swapped = native;
  for (uint32_t& word : swapped) word = __builtin_bswap32(word);
  EXPECT_EQ(through_an_editor(swapped), native);
}

TEST(Module, WhatIsNotAWholeModuleIsRefused) {
  ir::Words words = ir::serialize(named_module("%entry = OpLabel\nOpReturn\n").module);
  EXPECT_FALSE(ir::parse({}));
  EXPECT_FALSE(ir::parse(std::span(words).first(3)));
  EXPECT_FALSE(ir::parse(std::span(words).first(6)));
  words[0] = 0;
  EXPECT_EQ(ir::parse(words).error().message, "not SPIR-V: the magic number is missing");
}

}  // namespace
}  // namespace spvshrink::testing
