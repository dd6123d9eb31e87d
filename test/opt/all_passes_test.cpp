// Holds every pass in the table to the same standard. SPVSHRINK_CAMPAIGN=500 runs the full campaign.
#include <set>

#include "opt/execution.h"
#include "opt/pass_flags.h"
#include "opt/random_modules.h"
#include "opt/run_passes.h"
#include "testing/generator.h"
#include "testing/shaders.h"

namespace spvshrink::opt {
namespace {

using PassOrder = std::vector<std::string>;

std::vector<PassOrder> each_pass_alone(std::mt19937& random) {
  std::vector<PassOrder> orders;
  for (const std::string& flag : testing::each_pass_flag(random)) orders.push_back({flag});
  return orders;
}

PassOrder random_pass_order(std::mt19937& random) {
  const std::vector<PassOrder> choices = each_pass_alone(random);
  PassOrder order(4 + random() % 7);
  for (std::string& flag : order) flag = choices[random() % choices.size()][0];
  order[random() % 3] = "--ssa";  // Most passes have more to do after it.
  return order;
}

std::vector<PassOrder> orders_to_check(unsigned seed) {
  std::mt19937 random(seed);
  std::vector<PassOrder> orders = each_pass_alone(random);
  orders.push_back(random_pass_order(random));
  orders.push_back(random_pass_order(random));
  return orders;
}

// Returns how many different modules it ran.
int expect_same_results(const ir::Module& module, const std::vector<PassOrder>& orders) {
  const std::string expected = testing::digest_of(module);
  std::set<ir::Words> seen{ir::serialize(module)};
  for (const PassOrder& order : orders) {
    SCOPED_TRACE(::testing::PrintToString(order));
    EXPECT_NO_THROW({
      const ir::Module result = testing::optimized(module, order);
      if (seen.insert(ir::serialize(result)).second) {
        EXPECT_EQ(testing::digest_of(result), expected);
      }
    });
  }
  return static_cast<int>(seen.size()) - 1;
}

TEST(AllPasses, KeepTheResultsOfGeneratedShaders) {
  SKIP_WITHOUT_DEVICE();
  int compared = 0;
  for (unsigned seed = 0; seed < testing::campaign_size(2); ++seed) {
    SCOPED_TRACE("make_shader.py " + std::to_string(seed) + " 2");
    compared += expect_same_results(testing::generated(seed, 2), orders_to_check(seed));
  }
  RecordProperty("compared", compared);
  EXPECT_GT(compared, 0);
}

// Calls `check(seed, module)` for generated shaders. The arguments change after each hundred.
template <typename Check>
void for_each_generated(unsigned count, const std::vector<std::string>& arguments, Check check) {
  const unsigned batch = count < 100 ? 1 : 100;
  for (unsigned done = 0; done < count; done += batch) {
    unsigned seed = testing::first_campaign_seed() + done;
    const std::string& own = arguments[seed / batch % arguments.size()];
    for (const std::string& glsl : testing::generated_sources(seed, std::min(batch, count - done), own)) {
      SCOPED_TRACE("make_shader.py " + std::to_string(seed) + " " + own);
      check(seed++, testing::compiled(glsl));
    }
  }
}

// It also finds undefined behaviour that a pass adds.
TEST(AllPasses, KeepTheResultsOnTheReference) {
  int compared = 0;
  const std::vector<std::string> kinds = {"1 --with all", "2", "1", "1", "1", "1", "1", "1"};
  for_each_generated(testing::campaign_size(2), kinds, [&](unsigned seed, const ir::Module& module) {
    const exec::Inputs inputs{.seed = seed, .validate = false};
    const exec::Outcome expected = testing::interpreted(module, inputs);
    ASSERT_EQ(expected.reason(), "");
    std::set<ir::Words> seen{ir::serialize(module)};
    for (const PassOrder& order : orders_to_check(seed)) {
      SCOPED_TRACE(::testing::PrintToString(order));
      ir::Module result = module;
      PassManager passes;
      ASSERT_TRUE(passes.add(order));
      // The validator would take half of a campaign's time.
      const Status ran =
          passes.run(result, seed % 16 < 2 ? PassManager::Options() : PassManager::Options{.validation = std::nullopt});
      ASSERT_TRUE(ran) << ran.error().message;
      if (!seen.insert(ir::serialize(result)).second) continue;
      const exec::Outcome got = testing::interpreted(result, inputs);
      EXPECT_EQ(got.reason(), "");
      EXPECT_EQ(exec::digest(got), exec::digest(expected));
      ++compared;
    }
  });
  RecordProperty("compared", compared);
  EXPECT_GT(compared, 0);
}

TEST(AllPasses, GiveTheSameDigestOnTheReferenceAsOnLavapipe) {
  SKIP_WITHOUT_DEVICE();
  for_each_generated(testing::campaign_size(2), {"1", "2", "1", "1", "1", "1", "1", "1", "1", "1"},
                     [](unsigned seed, const ir::Module& module) {
                       std::mt19937 random(seed);
                       for (const ir::Module& form : {module, testing::optimized(module, random_pass_order(random))})
                         EXPECT_EQ(exec::digest(testing::interpreted(form, {.seed = seed})),
                                   testing::digest_of(form, {.seed = seed}));
                     });
}

// Returns how many of the orders changed the module.
int expect_same_on_reference(const ir::Module& module, const std::vector<PassOrder>& orders) {
  int changed = 0;
  for (const PassOrder& order : orders) {
    SCOPED_TRACE(::testing::PrintToString(order));
    EXPECT_NO_THROW({
      const ir::Module result = testing::optimized(module, order);
      if (ir::serialize(result) == ir::serialize(module)) continue;
      EXPECT_EQ(testing::interpreted_difference(module, result), "");
      ++changed;
    });
  }
  return changed;
}

TEST(AllPasses, KeepTheResultsOfRandomLoops) {
  int split = 0;
  for (unsigned number = 0; number < testing::campaign_size(10); ++number) {
    SCOPED_TRACE("shader " + std::to_string(number));
    const ir::Module module = testing::random_module(
        number, {"loops", "subscripts", "selections", "switches", "calls", "early-returns", "variables"});
    split += expect_same_on_reference(module, {{"--split-loops"}});
    expect_same_on_reference(module, {{"--ssa", "--merge-blocks", "--split-loops", "--inline"}});
  }
  RecordProperty("split", split);
  EXPECT_GT(split, 0);
}

TEST(AllPasses, KeepTheResultsOfWhatNoFrontEndWrites) {
  int compared = 0;
  for (unsigned number = 0; number < testing::campaign_size(6); ++number) {
    SCOPED_TRACE("shader " + std::to_string(number));
    const ir::Module module = *ir::parse(generate::shader(testing::first_campaign_seed(), number).words);
    compared += expect_same_on_reference(module, orders_to_check(number));
  }
  RecordProperty("compared", compared);
  EXPECT_GT(compared, 0);
}

TEST(AllPasses, KeepTheCorpusValid) {
  unsigned seed = 0;
  for (const testing::CorpusShader& shader : testing::corpus()) {
    const ir::Module module = *ir::parse(shader.words);
    for (const PassOrder& order : orders_to_check(seed++))
      EXPECT_NO_THROW(testing::optimized(module, order)) << shader.name << ::testing::PrintToString(order);
  }
}

}  // namespace
}  // namespace spvshrink::opt
