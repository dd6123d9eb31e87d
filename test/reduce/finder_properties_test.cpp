#include <gtest/gtest.h>

#include <cstdlib>
#include <set>

#include "ir/text.h"
#include "reduce/candidates.h"
#include "reduce/finder_examples.h"
#include "testing/shaders.h"

namespace spvshrink::testing {
namespace {

// SPVSHRINK_SEED gives a longer campaign its other seeds.
unsigned campaign_seed() {
  const char* seed = std::getenv("SPVSHRINK_SEED");
  return seed != nullptr ? static_cast<unsigned>(std::stoul(seed)) : 1;
}

std::string small_listing(const ir::Module& module) {
  constexpr size_t kLongestListing = 150;
  const Result<std::string> text = ir::disassemble(ir::serialize(module));
  return text && module.instructions.size() < kLongestListing ? *text : "";
}

// Applies a random subset of each finder's opportunities. Some candidates become the next finder's input, which
// reaches shapes that no compiler writes.
void walk_through_finders(const std::string& name, ir::Module module, std::mt19937& random) {
  std::vector<reduce::Finder> finders = reduce::builtin_finders();
  std::shuffle(finders.begin(), finders.end(), random);
  auto context = std::make_unique<ir::Context>(std::move(module));
  for (const reduce::Finder& finder : finders) {
    const reduce::Opportunities found = finder.find(*context);
    if (found.empty() || finder.role == reduce::Role::Break) continue;
    ir::Module candidate = apply_random(*context, found, random);
    const std::string complaint = validation_error(candidate);
    if (!finder.asks_validator && !complaint.empty()) {
      ADD_FAILURE() << finder.name << " on " << name << ": " << complaint << "\n"
                    << small_listing(context->module()) << "became\n"
                    << small_listing(candidate);
    }
    if (complaint.empty() && candidate.instructions.size() * 2 > context->size() && random() % 3 == 0)
      context = std::make_unique<ir::Context>(std::move(candidate));
  }
}

TEST(FinderProperties, RandomSubsetsKeepGeneratedModulesValid) {
  std::mt19937 random(campaign_seed());
  for (unsigned seed = 0; seed < 6; ++seed) {
    const ir::Module module = generated(100 * campaign_seed() + seed, 2);
    for (int walk = 0; walk < 4; ++walk) walk_through_finders("seed " + std::to_string(seed), module, random);
  }
}

TEST(FinderProperties, RandomSubsetsKeepCorpusModulesValid) {
  const std::vector<CorpusShader> shaders = corpus();
  if (shaders.empty()) GTEST_SKIP() << "SPVSHRINK_CORPUS is not set";
  std::mt19937 random(campaign_seed());
  for (const CorpusShader& shader : shaders) walk_through_finders(shader.name, *ir::parse(shader.words), random);
}

// The examples hold the control-flow shapes that have broken other tools, so every finder meets each of them.
TEST(FinderProperties, RandomSubsetsKeepEveryExampleValid) {
  std::mt19937 random(campaign_seed());
  for (const FinderExample& example : finder_examples())
    if (validation_error(example.module).empty())
      for (int walk = 0; walk < 3; ++walk) walk_through_finders(example.title, example.module, random);
}

TEST(FinderProperties, KeysAreUniqueWithinAFinder) {
  const ir::Context context(generated(7, 3));
  for (const reduce::Finder& finder : reduce::builtin_finders()) {
    std::set<uint64_t> keys;
    for (const reduce::Opportunity& opportunity : finder.find(context))
      EXPECT_TRUE(keys.insert(opportunity.key).second) << finder.name;
  }
}

void damage(ir::Module& module, std::mt19937& random) {
  std::vector<ir::Instruction>& all = module.instructions;
  ir::Instruction& victim = all[random() % all.size()];
  const ir::Instruction other = all[random() % all.size()];
  const ir::Id stranger = other.result != ir::Id::None ? other.result : ir::Id{0x7FFFFFF0};
  switch (random() % 3) {
    case 0:
      all.erase(all.begin() + (&victim - all.data()));
      break;
    case 1:
      victim.map_ids([&](ir::Id id) { return random() % 2 == 0 ? stranger : id; });
      break;
    default:
      std::swap(victim, all[random() % all.size()]);
  }
}

TEST(FinderProperties, BrokenModulesNeverCrashAFinder) {
  std::mt19937 random(campaign_seed());
  size_t candidates = 0;
  for (const FinderExample& example : finder_examples()) {
    for (int round = 0; round < 8; ++round) {
      ir::Module module = example.module;
      for (auto faults = 1 + random() % 4; faults > 0; --faults) damage(module, random);
      Result<ir::Module> parsed = ir::parse(ir::serialize(module));
      if (!parsed) continue;
      const ir::Context context(*std::move(parsed));
      for (const reduce::Finder& finder : reduce::builtin_finders()) {
        const reduce::Opportunities found = finder.find(context);
        if (!found.empty()) candidates += apply_random(context, found, random).instructions.empty() ? 0 : 1;
      }
    }
  }
  EXPECT_GT(candidates, 1000U);
}

}  // namespace
}  // namespace spvshrink::testing
