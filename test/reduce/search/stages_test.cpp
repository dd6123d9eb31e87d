#include <gtest/gtest.h>

#include <random>

#include "reduce/candidates.h"
#include "reduce/search/search.h"
#include "reduce/search/simulated_failures.h"
#include "testing/named_module.h"
#include "testing/shaders.h"

namespace spvshrink::testing {
namespace {

using ir::Op;
using reduce::Verdict;

Failure needs_opcode(Op opcode) {
  return [opcode](ir::WordSpan words) { return count_opcode(*ir::parse(words), opcode) > 0; };
}

// Runs one stage at a time against a simulated failure.
class StageBench {
 public:
  StageBench(ir::Module input, Failure failure, reduce::Options options = {})
      : failure_(std::move(failure)),
        options_(std::move(options)),
        position(std::make_shared<const reduce::Snapshot>(std::move(input))),
        workshop(position.module()->context(), options_, {}) {}

  // Until it has nothing to propose. Gives the number of tests.
  size_t exhaust(reduce::Stage&& stage) {
    size_t calls = 0;
    while (const std::optional<reduce::Proposal> proposal = stage.propose(workshop, position)) {
      Verdict verdict = ir::validate(proposal->candidate->words()) ? Verdict::Passed : Verdict::Refused;
      if (verdict == Verdict::Passed && proposal->needs_test) {
        ++calls;
        if (!failure_(proposal->candidate->words())) verdict = Verdict::Failed;
      }
      stage.learn(workshop, position, *proposal, verdict);
    }
    return calls;
  }

  size_t size() const { return position.module()->size().instructions; }
  size_t count(Op opcode) const { return count_opcode(position.module()->context().module(), opcode); }

 private:
  Failure failure_;
  reduce::Options options_;

 public:
  reduce::Position position;
  reduce::Workshop workshop;
};

reduce::Options only_finders(const std::vector<std::string>& names) {
  reduce::Options options;
  options.finders.clear();
  for (const std::string& name : names) options.finders.push_back(finder_named(name));
  return options;
}

// `count` additions, each of a constant of its own from 100 on, that nothing uses.
ir::Module additions(size_t count) {
  std::string constants;
  std::string body = "%entry = OpLabel\n";
  for (size_t value = 100; value < 100 + count; ++value) {
    const std::string number = std::to_string(value);
    constants += "%c" + number + " = OpConstant %int " + number + "\n";
    body += "%x" + number + " = OpIAdd %int %int1 %c" + number + "\n";
  }
  return named_module(constants + body + "OpReturn\n").module;
}

TEST(SampleStage, KeepsOneOfEachOperationIfThatWillDo) {
  StageBench bench(additions(100), needs_opcode(Op::OpIAdd));
  EXPECT_EQ(bench.exhaust(reduce::SampleStage()), 1U);
  EXPECT_EQ(bench.count(Op::OpIAdd), 1U);
}

TEST(SampleStage, ThenKeepsOneForEachConstant) {
  const ir::Module input = generated(1, 6);
  StageBench bench(input, needs_scattered(unique_marks(ir::serialize(input))));
  EXPECT_EQ(bench.exhaust(reduce::SampleStage()), 2U);
  EXPECT_LT(bench.size(), input.instructions.size() / 3);
}

TEST(RewriteStage, PromotesAllVariablesInOneTest) {
  const ir::Module input = compiled(R"(#version 450
layout(binding = 0) buffer B { uint data; };
void main() {
  uint a = data, b = a * a, c = a + b;
  for (uint i = a; i < b; i += c) { a ^= b; b -= c; c *= a; }
  data = a + b + c;
})");
  StageBench survives(input, needs_opcode(Op::OpLoopMerge), only_finders({"promote-variable"}));
  EXPECT_EQ(survives.exhaust(reduce::RewriteStage()), 1U);
  EXPECT_GT(survives.count(Op::OpPhi), count_opcode(input, Op::OpPhi));

  StageBench fails(
      input, [](ir::WordSpan) { return false; }, only_finders({"promote-variable"}));
  EXPECT_EQ(fails.exhaust(reduce::RewriteStage()), 1U);
  EXPECT_EQ(fails.size(), input.instructions.size());
}

// No method needs fewer than log2(256 choose 4), which is 27.4, on average.
TEST(BatchStage, FindsAFewAmongManyNearTheInformationBound) {
  constexpr size_t kRuns = 4;
  std::mt19937 random(1);
  size_t calls = 0;
  for (size_t run = 0; run < kRuns; ++run) {
    std::vector<Mark> marks;
    for (uint32_t quarter = 0; quarter < 4; ++quarter)
      marks.push_back({Op::OpIAdd, 100 + 64 * quarter + static_cast<uint32_t>(random() % 64)});
    StageBench bench(additions(256), needs_scattered(marks), only_finders({"cut-slice"}));
    calls += bench.exhaust(reduce::BatchStage(bench.workshop));
    EXPECT_LE(bench.count(Op::OpIAdd), 5U);
  }
  EXPECT_LE(calls, 40 * kRuns);
}

TEST(BatchStage, SettlesTheEditsOfSeveralFindersInFewerTests) {
  const ir::Module input = generated(2, 1);
  const std::vector<std::string> finders{"remove-debug-info", "remove-decoration", "remove-setting", "one-invocation"};
  StageBench bench(
      input, [](ir::WordSpan) { return true; }, only_finders(finders));
  EXPECT_LT(bench.exhaust(reduce::BatchStage(bench.workshop)), finders.size());
  EXPECT_EQ(bench.count(Op::OpName) + bench.count(Op::OpExecutionMode), 0U);
}

TEST(SweepStage, RemovesWhatTheBeliefsHoldToBeNeeded) {
  StageBench bench(additions(2), needs_scattered({{Op::OpIAdd, 100}}), only_finders({"remove-unused"}));
  // A failure of every removal, seen on an earlier module.
  const reduce::Snapshot& module = *bench.position.module();
  for (const reduce::Opportunity* removal : bench.workshop.all_offers(module, 0))
    bench.position.learn(
        bench.position.propose(0, bench.workshop.build(module, {removal}, reduce::Sweep::Full, nullptr)),
        Verdict::Failed);
  bench.position.move_to(bench.position.module());
  EXPECT_EQ(bench.exhaust(reduce::BatchStage(bench.workshop)), 0U);
  bench.exhaust(reduce::SweepStage(bench.workshop));
  EXPECT_EQ(bench.count(Op::OpIAdd), 1U);
}

TEST(SweepStage, TriesANeededConstantInOneFormOnly) {
  constexpr uint32_t kCount = 6;
  std::vector<Mark> marks{{Op::OpIAdd, 1}};
  for (uint32_t value = 100; value < 100 + kCount; ++value) marks.push_back({Op::OpIAdd, value});
  StageBench tidy(additions(kCount), needs_scattered(marks), only_finders({"remove-unused"}));
  tidy.exhaust(reduce::SweepStage(tidy.workshop));

  StageBench bench(tidy.position.module()->context().module(), needs_scattered(marks),
                   only_finders({"substitute-global"}));
  ASSERT_GT(bench.workshop.all_offers(*bench.position.module(), 0).size(), 2 * marks.size());
  EXPECT_EQ(bench.exhaust(reduce::SweepStage(bench.workshop)), marks.size());
}

TEST(SweepStage, RemovesAVariableThatCannotLoseItsDecoration) {
  ir::Module input = named_module("%entry = OpLabel\nOpReturn\n").module;
  const ir::Context plain(input);
  ir::Editor editor(plain);
  for (const ir::Index index : plain.globals())
    if (plain[index].is(Op::OpVariable))
      editor.add_global(
          ir::statement(Op::OpDecorate, {plain[index].result, ir::literal(spv::Decoration::RelaxedPrecision)}));
  const Failure all_decorated = [](ir::WordSpan words) {
    return count_opcode(*ir::parse(words), Op::OpVariable) == count_opcode(*ir::parse(words), Op::OpDecorate);
  };
  StageBench bench(editor.finish(), all_decorated, only_finders({"remove-unused", "remove-decoration"}));
  ASSERT_EQ(bench.count(Op::OpDecorate), 1U);
  bench.exhaust(reduce::SweepStage(bench.workshop));
  EXPECT_EQ(bench.count(Op::OpVariable), 0U);
}

TEST(DetourStage, GoesBackWhenNothingComesOfIt) {
  const ir::Module input = generated(1, 1);
  StageBench bench(
      input, [](ir::WordSpan) { return true; }, only_finders({"split-loop", "inline-call", "store-other-value"}));
  EXPECT_GT(bench.exhaust(reduce::DetourStage()), 0U);
  EXPECT_LE(bench.size(), input.instructions.size());
  EXPECT_EQ(bench.position.best(), bench.position.module());
}

TEST(PolishStage, TriesTheFindersTogetherAndThenAlone) {
  const ir::Module input = generated(1, 1);
  StageBench passes(input, [](ir::WordSpan) { return true; });
  EXPECT_EQ(passes.exhaust(reduce::PolishStage()), 1U);
  StageBench fails(input, [](ir::WordSpan) { return false; });
  EXPECT_EQ(fails.exhaust(reduce::PolishStage()), 3U);
}

}  // namespace
}  // namespace spvshrink::testing
