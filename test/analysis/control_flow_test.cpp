#include <gtest/gtest.h>

#include <random>

#include "analysis/control/constructs.h"
#include "testing/named_module.h"

namespace spvshrink::testing {
namespace {

using ir::BlockId;

std::vector<bool> reachable_without(const analysis::BlockGraph& graph, BlockId avoided) {
  std::vector<bool> seen(graph.keys());
  for (std::vector<BlockId> work{BlockId(0)}; !work.empty();) {
    const BlockId block = work.back();
    work.pop_back();
    if (block == avoided || seen[block]) continue;
    seen[block] = true;
    work.insert(work.end(), graph[block].begin(), graph[block].end());
  }
  return seen;
}

TEST(DominatorTree, AgreesWithTheDefinitionOnRandomGraphs) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const size_t size = 2 + random() % 20;
    analysis::BlockGraph::Pairs edges;
    for (size_t left = random() % (3 * size); left > 0; --left)
      edges.emplace_back(random() % size, BlockId(random() % size));
    const analysis::BlockGraph graph(size, edges);
    const analysis::DominatorTree tree(graph, std::vector{BlockId(0)});
    const std::vector<bool> reachable = reachable_without(graph, BlockId());
    for (size_t a = 0; a < size; ++a) {
      const std::vector<bool> around = reachable_without(graph, BlockId(a));
      for (size_t b = 0; b < size; ++b) ASSERT_EQ(tree.dominates(BlockId(a), BlockId(b)), reachable[b] && !around[b]);
    }
  }
}

TEST(DominatorTree, ALongChainNeedsNoDeepStack) {
  constexpr size_t kLength = 200000;
  analysis::BlockGraph::Pairs edges;
  for (size_t block = 1; block < kLength; ++block) edges.emplace_back(block - 1, BlockId(block));
  edges.emplace_back(kLength - 1, BlockId(1));
  const analysis::DominatorTree tree(analysis::BlockGraph(kLength, edges), std::vector{BlockId(0)});
  EXPECT_EQ(tree.parent(BlockId(kLength - 1)), kLength - 2);
}

TEST(Constructs, NestAndAreLaidOutWhateverTheOrderOfTheBlocks) {
  const NamedModule input = named_module(R"(%entry = OpLabel
OpBranch %loop
%loop = OpLabel
OpLoopMerge %done %continue None
OpBranchConditional %maybe %if %done
%done = OpLabel
OpReturn
%continue = OpLabel
OpBranch %loop
%if = OpLabel
OpSelectionMerge %joined None
OpBranchConditional %maybe %break %joined
%joined = OpLabel
OpReturn
%break = OpLabel
OpBranch %done
%orphan = OpLabel
OpReturn
)");
  const ir::Context context(input.module);
  const auto block = [&](const char* label) { return input.block(context, label); };
  const auto& constructs = context.get<analysis::Constructs>();
  const std::span<const BlockId> body = constructs.blocks(block("loop"));
  EXPECT_EQ(std::vector(body.begin(), body.end()),
            (std::vector{block("loop"), block("if"), block("break"), block("joined"), block("continue")}));
  EXPECT_EQ(constructs.enclosing(block("break")), block("if"));
  EXPECT_EQ(constructs.enclosing_loop(block("break")), block("loop"));
  EXPECT_EQ(constructs.latch(block("loop")), block("continue"));
  EXPECT_FALSE(constructs.in_structure(block("orphan")));
  EXPECT_FALSE(context.get<analysis::Dominators>().contains(block("continue")));
  EXPECT_TRUE(context.get<analysis::PostDominators>().dominates(block("done"), block("break")));
  EXPECT_FALSE(context.get<analysis::PostDominators>().dominates(block("done"), block("if")));
}

TEST(Constructs, ABranchToNowhereMakesAFunctionUnsound) {
  const ir::Context context(named_module("%entry = OpLabel\nOpBranch %nowhere\n").module);
  EXPECT_FALSE(context.get<analysis::Cfg>().well_formed(ir::FunctionId(0)));
  EXPECT_FALSE(context.get<analysis::Constructs>().sound(ir::FunctionId(0)));
}

}  // namespace
}  // namespace spvshrink::testing
