#include "reduce/search/beliefs/beliefs.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <set>

#include "ir/editor.h"
#include "testing/named_module.h"

namespace spvshrink::testing {
namespace {

using reduce::Aspect;
using reduce::Blame;
using Suspects = std::vector<Blame::Suspect>;

Blame weighed_blame(const std::vector<float>& weights, const std::vector<Suspects>& clauses) {
  const std::vector<Blame::Clause> spans(clauses.begin(), clauses.end());
  Blame blame(weights.size(), spans);
  blame.weigh(weights);
  return blame;
}

double chance_without(const Blame& blame, const Suspects& suspects) {
  Blame::Risk risk(blame);
  for (const Blame::Suspect suspect : suspects) risk.add(suspect);
  return risk.chance();
}

// By going through every set of needed suspects.
double exact_chance(const std::vector<float>& weights, const std::vector<Suspects>& clauses, const Suspects& suspects) {
  double possible = 0;
  double passing = 0;
  for (unsigned needed = 0; needed < 1U << weights.size(); ++needed) {
    const auto hits = [&](const Suspects& set) {
      return std::ranges::any_of(set, [&](Blame::Suspect suspect) { return (needed >> suspect & 1) != 0; });
    };
    if (!std::ranges::all_of(clauses, hits)) continue;
    double prior = 1;
    for (Blame::Suspect suspect = 0; suspect < weights.size(); ++suspect)
      prior *= hits({suspect}) ? -std::expm1(-weights[suspect]) : std::exp(-weights[suspect]);
    possible += prior;
    passing += hits(suspects) ? 0 : prior;
  }
  return passing / possible;
}

TEST(Blame, GivesTheExactChanceWhereClausesAreApart) {
  const std::vector<float> weights{0.1F, 0.3F, 0.05F, 0.2F, 0.02F, 0.4F, 0.1F, 0.2F};
  const std::vector<Suspects> clauses{{0, 1, 2}, {3, 4, 5}};
  const Blame blame = weighed_blame(weights, clauses);
  for (const Suspects& lost : {Suspects{0}, {1, 2}, {0, 3}, {6, 7}, {2, 4, 5, 7}})
    EXPECT_NEAR(chance_without(blame, lost), exact_chance(weights, clauses, lost), 1e-5);
}

TEST(Blame, SuspectsMostWhatTwoFailuresShare) {
  const std::vector<float> weights(7, 0.05F);
  const std::vector<Suspects> clauses{{0, 1, 2, 3}, {3, 4, 5, 6}};
  const Blame blame = weighed_blame(weights, clauses);
  for (const Suspects& lost : {Suspects{3}, {0}, {4, 5}})
    EXPECT_NEAR(chance_without(blame, lost), exact_chance(weights, clauses, lost), 0.01);
  EXPECT_GT(blame.share(3), 3 * blame.share(0));
}

TEST(Blame, RulesOutWhatHoldsAWholeClause) {
  const Blame blame = weighed_blame(std::vector<float>(5, 0.1F), {{0, 1, 2, 3}, {1, 2}});
  EXPECT_TRUE(blame.is_implied(0));
  EXPECT_FALSE(blame.is_implied(1));
  EXPECT_EQ(chance_without(blame, {1, 2, 4}), 0);
  EXPECT_GT(chance_without(blame, {0, 1, 3}), 0.3);
}

class BeliefsTest : public ::testing::Test {
 protected:
  using Edit = std::function<void(ir::Editor&)>;

  ir::Index at(const std::string& name) const { return context->index_of(input.id(name)); }
  Edit operand(const std::string& user, size_t place, const std::string& value) const {
    return [index = at(user), place, id = input.id(value)](ir::Editor& editor) {
      editor.modify(index).operands[place] = id;
    };
  }
  Edit without(const std::string& name) const {
    return [index = at(name)](ir::Editor& editor) { editor.remove(index); };
  }
  std::shared_ptr<const ir::Context> after(const Edit& edit) const {
    ir::Editor editor(*context);
    edit(editor);
    return std::make_shared<const ir::Context>(editor.finish());
  }
  reduce::Stake stake(const Edit& edit) const { return {beliefs.facts().lost_in(after(edit)->get<reduce::Facts>())}; }
  std::set<Aspect> aspects_lost(const Edit& edit) const {
    std::set<Aspect> aspects;
    for (const reduce::Fact fact : stake(edit).lost) aspects.insert(beliefs.facts()[fact].aspect);
    return aspects;
  }

  const NamedModule input = named_module(R"(%nothing = OpUndef %int
%entry = OpLabel
%a = OpNot %int %int1
%b = OpNot %int %int0
%sum = OpIAdd %int %a %int2
%product = OpIMul %int %b %b
OpReturn
)");
  const std::shared_ptr<const ir::Context> context = std::make_shared<const ir::Context>(input.module);
  reduce::Beliefs beliefs{context};
};

TEST_F(BeliefsTest, TheLessAnOperandKeepsTheMoreFactsAreLost) {
  EXPECT_EQ(aspects_lost([](ir::Editor&) {}), std::set<Aspect>());
  EXPECT_EQ(aspects_lost(operand("sum", 1, "int1")), std::set{Aspect::Constant});
  EXPECT_EQ(aspects_lost(operand("sum", 0, "b")), (std::set{Aspect::Used, Aspect::Value}));
  EXPECT_EQ(aspects_lost(operand("sum", 0, "int1")),
            (std::set{Aspect::Used, Aspect::Sort, Aspect::Source, Aspect::Value}));
  EXPECT_TRUE(aspects_lost(operand("sum", 0, "nothing")).contains(Aspect::Defined));
}

TEST_F(BeliefsTest, AFailureRulesOutOtherFormsOfTheSameLoss) {
  EXPECT_GT(beliefs.chance(stake(operand("sum", 1, "int0"))), 0.5);
  beliefs.failed(stake(operand("sum", 1, "int1")));
  EXPECT_EQ(beliefs.chance(stake(operand("sum", 1, "int0"))), 0);
  EXPECT_EQ(beliefs.chance(stake(without("sum"))), 0);
  EXPECT_GT(beliefs.chance(stake(without("product"))), 0.5);
}

TEST_F(BeliefsTest, APassLeavesTheBlameToTheRest) {
  beliefs.failed(stake([&](ir::Editor& editor) {
    editor.remove(at("sum"));
    editor.remove(at("product"));
  }));
  const uint32_t sum = (*context)[at("sum")].serial;
  EXPECT_FALSE(beliefs.is_needed(sum));
  beliefs.passed(stake(without("product")), after(without("product")));
  EXPECT_TRUE(beliefs.is_needed(sum));
}

TEST_F(BeliefsTest, WhatFeedsANeededInstructionIsLikelierToBeNeeded) {
  beliefs.failed(stake(without("sum")));
  const auto chance_without_presence = [&](const std::string& name) {
    return beliefs.chance({{beliefs.facts().presence(at(name))}});
  };
  EXPECT_LT(chance_without_presence("a"), chance_without_presence("b"));
}

}  // namespace
}  // namespace spvshrink::testing
