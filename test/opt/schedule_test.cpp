#include <algorithm>
#include <map>
#include <set>

#include "analysis/memory/liveness.h"
#include "opt/execution.h"
#include "opt/run_passes.h"
#include "testing/shaders.h"

namespace spvshrink::opt {
namespace {

using ir::Op;

// Results 10 to 99 are the body's.
ir::Module one_block(const std::string& body) {
  return testing::assembled(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    %file = OpString "a.comp"
    %void = OpTypeVoid
    %type = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0
    %two = OpConstant %uint 2
    %pointer = OpTypePointer Private %uint
    %a = OpVariable %pointer Private
    %b = OpVariable %pointer Private
    %main = OpFunction %void None %type
    %entry = OpLabel
    )" + body + "\nOpReturn\nOpFunctionEnd");
}

// Each order that random schedules give the block: results by number, S for a store and B for a barrier.
std::set<std::string> random_orders(const std::string& body) {
  std::set<std::string> orders;
  for (int seed = 0; seed < 60; ++seed) {
    const ir::Context context(testing::optimized(one_block(body), {"--schedule=random:" + std::to_string(seed)}));
    std::string order;
    for (const ir::Index index : context.block(ir::BlockId(0)).body()) {
      if (context[index].result != ir::Id::None) order += std::to_string(ir::raw(context[index].result)) + " ";
      if (context[index].is(Op::OpStore)) order += "S ";
      if (context[index].is(Op::OpControlBarrier)) order += "B ";
    }
    orders.insert(order);
  }
  return orders;
}

ir::Words with_ids_in_order(ir::Module module) {
  std::map<ir::Id, ir::Id> numbers;
  for (ir::Instruction& instruction : module.instructions)
    if (instruction.result != ir::Id::None)
      instruction.result = numbers[instruction.result] = ir::Id{static_cast<uint32_t>(numbers.size() + 1)};
  for (ir::Instruction& instruction : module.instructions) instruction.map_ids([&](ir::Id id) { return numbers[id]; });
  return ir::serialize(module);
}

TEST(Schedule, ReadersStayBetweenTheWritesAroundThem) {
  using Orders = std::set<std::string>;
  EXPECT_EQ(random_orders("%10 = OpLoad %uint %a %11 = OpLoad %uint %a OpStore %a %two %12 = OpLoad %uint %a"),
            (Orders{"10 11 S 12 ", "11 10 S 12 "}));
  EXPECT_EQ(random_orders("%10 = OpLoad %uint %b OpStore %a %two"), (Orders{"10 S ", "S 10 "}));
  EXPECT_EQ(random_orders("%10 = OpLoad %uint %a Volatile %11 = OpLoad %uint %b Volatile"), Orders{"10 11 "});
}

TEST(Schedule, NothingCrossesABarrier) {
  EXPECT_EQ(random_orders("%10 = OpIAdd %uint %two %two OpControlBarrier %two %two %zero %11 = OpLoad %uint %a"),
            std::set<std::string>{"10 B 11 "});
}

TEST(Schedule, ACycleIsAnErrorThatNamesItsMembers) {
  ir::Module module = one_block("%10 = OpIAdd %uint %11 %two %11 = OpIMul %uint %10 %two %12 = OpISub %uint %11 %two");
  const std::vector<Pass> passes = builtin_passes();
  const auto pass = std::find_if(passes.begin(), passes.end(), [](const Pass& p) { return p.name == "schedule"; });
  for (const char* order : {"source", "pressure", "canonical", "random:1"}) {
    const Result<ir::Module> result = (*pass->configure(order))(ir::Context(module), {});
    ASSERT_FALSE(result);
    EXPECT_TRUE(result.error().message.ends_with("cycle: %10 = OpIAdd needs %11 = OpIMul, which needs %10 = OpIAdd"))
        << result.error().message;
  }
  for (const char* wrong : {"", "random", "random:", "random:-1", "random:1x", "fast"})
    EXPECT_FALSE(pass->configure(wrong)) << wrong;
}

TEST(Schedule, InstructionsKeepTheirLines) {
  const ir::Module module = one_block(R"(
    %10 = OpLoad %uint %a
    OpLine %file 11 0 %11 = OpLoad %uint %a
    OpLine %file 12 0 %12 = OpLoad %uint %a)");
  for (int seed = 0; seed < 10; ++seed) {
    uint32_t line = 0;
    for (const ir::Instruction& instruction :
         testing::optimized(module, {"--schedule=random:" + std::to_string(seed)}).instructions) {
      if (ir::is_line(instruction.opcode)) line = instruction.word(1);
      if (!instruction.is(Op::OpLoad)) continue;
      EXPECT_EQ(line, instruction.result == ir::Id{10} ? 0 : ir::raw(instruction.result));
    }
  }
}

TEST(Schedule, SourceChangesNothing) {
  const ir::Module module = testing::generated(1, 2);
  EXPECT_EQ(ir::serialize(testing::optimized(module, {"--schedule=source"})), ir::serialize(module));
}

TEST(Schedule, PressureUsesValuesAsSoonAsItCan) {
  const ir::Module module = one_block(R"(
    %10 = OpLoad %uint %a %11 = OpLoad %uint %a %12 = OpLoad %uint %a %13 = OpLoad %uint %a
    %14 = OpIAdd %uint %12 %13 %15 = OpIAdd %uint %11 %14 %16 = OpIAdd %uint %10 %15
    OpStore %b %16)");
  std::string explained;
  testing::optimized(module, {"--schedule=pressure"}, &explained);
  EXPECT_NE(explained.find("peak of live values 4 -> 2"), std::string::npos) << explained;
}

std::vector<ir::Module> modules_to_schedule() {
  std::vector<ir::Module> modules{testing::generated(2, 3), testing::optimized(testing::generated(3, 3), {"--ssa"})};
  for (const testing::CorpusShader& shader : testing::corpus(testing::campaign_size(0) > 0 ? 1 : 5))
    modules.push_back(*ir::parse(shader.words));
  return modules;
}

TEST(Schedule, PressureNeverRaisesAPeak) {
  int lowered = 0;
  for (const ir::Module& module : modules_to_schedule()) {
    const ir::Context before(module);
    const ir::Context after(testing::optimized(module, {"--schedule=pressure"}));
    for (const ir::BlockId block : before.blocks()) {
      EXPECT_LE(after.get<analysis::Liveness>().peak(block), before.get<analysis::Liveness>().peak(block));
      lowered += after.get<analysis::Liveness>().peak(block) < before.get<analysis::Liveness>().peak(block) ? 1 : 0;
    }
  }
  EXPECT_GT(lowered, 0);
}

TEST(Schedule, CanonicalForgetsIdsAndTheOrderThatItWasGiven) {
  for (const ir::Module& module : {testing::generated(2, 3), testing::optimized(testing::generated(3, 3), {"--ssa"})}) {
    const ir::Words expected = with_ids_in_order(testing::optimized(module, {"--schedule=canonical"}));
    for (const char* shuffle : {"--schedule=random:1", "--schedule=random:2", "--schedule=pressure"}) {
      const ir::Module variant = *ir::parse(with_ids_in_order(testing::optimized(module, {shuffle})));
      EXPECT_NE(ir::serialize(variant), with_ids_in_order(module));
      EXPECT_EQ(with_ids_in_order(testing::optimized(variant, {"--schedule=canonical"})), expected) << shuffle;
    }
  }
}

TEST(Schedule, RandomOrdersRespectHiddenAccesses) {
  SKIP_WITHOUT_DEVICE();
  const ir::Module module = testing::compiled(R"(#version 450
    layout(binding = 0) buffer A { uint a[]; };
    layout(binding = 0) buffer B { uint b[]; };
    uint total;
    uint bump() { return ++total; }
    void main() {
      total = 1u;
      a[0] = 5u; a[1] = b[0]; b[0] = 7u;
      a[2] = total + bump() * 10u + total * 100u;
      a[3] = atomicAdd(b[0], 1u) + a[0];
      float whole = 0.0;
      a[4] = uint(whole + modf(9.5, whole) + whole);
    })");
  const std::string expected = testing::digest_of(module);
  for (int seed = 0; seed < 8; ++seed)
    EXPECT_EQ(testing::digest_of(testing::optimized(module, {"--schedule=random:" + std::to_string(seed)})), expected);
}

}  // namespace
}  // namespace spvshrink::opt
