#include <gtest/gtest.h>
#include <map>

#include <cstdlib>
#include <set>

#include "ir/text.h"
#include "opt/stock_passes.h"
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
  std::mt19937 random(campaign_seed());
  for (const CorpusShader& shader : corpus()) walk_through_finders(shader.name, *ir::parse(shader.words), random);
}

// The examples hold the control-flow shapes that have broken other tools, so every finder meets each of them.
TEST(FinderProperties, RandomSubsetsKeepEveryExampleValid) {
  std::mt19937 random(campaign_seed());
  for (const FinderExample& example : finder_examples())
    if (validation_error(example.module).empty())
      for (int walk = 0; walk < 3; ++walk) walk_through_finders(example.title, example.module, random);
}

struct Tally {
  size_t tried = 0;
  size_t valid = 0;
};

// Tries a few of the finder's opportunities, each alone. One that changes nothing proves nothing, and is not counted.
void tally_candidates(const reduce::Finder& finder, const ir::Context& context, const reduce::StockPasses& stock_passes,
                      std::mt19937& random, Tally& tally) {
  constexpr size_t kMostTried = 4;
  reduce::Opportunities found = finder.find(context);
  std::shuffle(found.begin(), found.end(), random);
  found.resize(std::min(found.size(), kMostTried));
  for (const reduce::Opportunity& opportunity : found) {
    reduce::Draft draft(context, transform::Placeholder::Undef, stock_passes);
    opportunity.apply(draft);
    const ir::Module candidate = reduce::build_candidate(draft, reduce::Sweep::Full, [](uint32_t) { return false; });
    if (ir::serialize(candidate) == ir::serialize(context.module())) continue;
    ++tally.tried;
    tally.valid += validation_error(candidate).empty() ? 1 : 0;
  }
}

// These finders may offer what is invalid, but must not break. Each floor is a share of valid candidates in percent,
// with room for other seeds and validators. `--gtest_output=xml` records the counts.
TEST(FinderProperties, FindersThatAskTheValidatorMeetTheirFloors) {
  const std::map<std::string, size_t> floors{
      {"chain-to-load", 50},      {"chain-to-variable", 70},    {"drop-optional-operand", 45},
      {"empty-string", 50},       {"freeze-spec-constant", 50}, {"localize-variable", 70},
      {"redirect-to-global", 50}, {"remove-decoration", 55},    {"remove-setting", 30},
      {"replace-type", 30},       {"shorten-array", 70},        {"simplify-constant", 75},
      {"simplify-handle", 70},    {"simplify-setting", 5},      {"simplify-stage", 65},
      {"skip-empty-block", 25},   {"stock-pass", 70},           {"substitute-global", 75},
      {"unwrap-type", 55},        {"drop-array-element", 70},   {"expose-store", 70},
      {"move-body", 70},          {"store-back", 70},           {"store-other-value", 70},
      {"gather-stores", 70},      {"merge-bounds", 70},         {"one-lane", 70},
      {"plain-width", 50},        {"cut-string", 70},           {"constant-to-value", 40},
      {"value-to-parameter", 60}, {"plain-image", 50},
  };
  std::vector<reduce::Finder> finders = reduce::builtin_finders();
  std::erase_if(finders, [](const reduce::Finder& finder) { return !finder.asks_validator; });
  std::mt19937 random(campaign_seed());
  std::map<std::string, Tally> tallies;
  const auto try_all = [&](const ir::Module& module, const reduce::StockPasses& stock_passes) {
    const ir::Context context(module);
    for (const reduce::Finder& finder : finders)
      tally_candidates(finder, context, stock_passes, random, tallies[finder.name]);
  };
  for (const FinderExample& example : finder_examples())
    if (validation_error(example.module).empty()) try_all(example.module, nullptr);
  // Only compiled shaders meet the stock passes, which would take this process along if an odd shape crashed them.
  for (unsigned seed = 0; seed < 3; ++seed)
    try_all(generated(100 * campaign_seed() + seed, 1),
            [](ir::WordSpan words, const auto& flags, const auto&) { return opt::run_stock_passes(words, flags); });

  EXPECT_EQ(floors.size(), tallies.size());
  for (const auto& [name, tally] : tallies) {
    RecordProperty(name, std::to_string(tally.valid) + "/" + std::to_string(tally.tried));
    EXPECT_GT(tally.valid, 0U) << name;
    EXPECT_GE(100 * tally.valid, (floors.contains(name) ? floors.at(name) : 101) * tally.tried) << name;
  }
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
