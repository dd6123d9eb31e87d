// Runs the fuzz targets without libFuzzer. SPVSHRINK_CAMPAIGN=N tries N mutants.
#include <gtest/gtest.h>

#include <filesystem>

#include "fuzz/mutation.h"
#include "fuzz/targets.h"
#include "io/input.h"
#include "opt/run_passes.h"
#include "testing/shaders.h"

namespace spvshrink::fuzz {
namespace {

std::string broken_promise(const Status& status) { return status ? "" : status.error().message; }

TEST(Fuzz, TargetsAcceptTheirSeeds) {
  for (const Target& target : kTargets) {
    const std::vector<std::string> seeds = target.seeds();
    EXPECT_GE(seeds.size(), 10U) << target.name;
    for (const std::string& seed : seeds) EXPECT_EQ(broken_promise(target.check(seed)), "") << target.name;
    EXPECT_EQ(broken_promise(target.check("")), "") << target.name;
  }
}

TEST(Fuzz, ReaderSeedsAreModules) {
  for (const std::string& seed : reader_seeds()) EXPECT_TRUE(io::decode_module(seed, "seed.comp")) << seed;
}

TEST(Fuzz, AmberSeedsRunToTheirEnds) {
  for (const std::string& seed : amber_seeds()) EXPECT_EQ(problem_in_script(seed), "") << seed;
}

TEST(Fuzz, ArchiveSeedsHavePipelines) {
  for (const std::string& seed : archive_seeds()) EXPECT_GT(sound_pipelines_in(seed), 0U);
}

// Each file is assembly that once broke the finders target under some of its random choices.
TEST(Fuzz, RegressionsStayFixed) {
  size_t files = 0;
  for (const auto& file : std::filesystem::directory_iterator(testing::source_dir() + "/test/fuzz/regressions")) {
    Result<ir::Module> module = io::read_module(file.path(), {.carries_misfits = true});
    ASSERT_TRUE(module) << module.error().message;
    for (module->generator = 0; module->generator < 8; ++module->generator)
      EXPECT_EQ(broken_promise(check_finders(binary_of(*module))), "") << file.path();
    ++files;
  }
  EXPECT_GT(files, 0U);
}

TEST(Fuzz, MutantsMostlyParseAndOftenStayValid) {
  constexpr size_t kLargestParent = 2000;
  std::vector<std::string> parents = finders_seeds();
  std::erase_if(parents, [](const std::string& seed) { return seed.size() > kLargestParent; });
  std::mt19937 random(1);
  const unsigned mutants = testing::campaign_size(60);
  unsigned parsed = 0;
  unsigned valid = 0;
  for (unsigned number = 0; number < mutants; ++number) {
    const ir::Module parent = *module_in_binary(parents[random() % parents.size()]);
    const std::string binary = binary_of(mutated(parent, random));
    EXPECT_EQ(broken_promise(check_finders(binary)), "");
    const Result<ir::Module> mutant = module_in_binary(binary);
    if (!mutant) continue;
    ++parsed;
    const bool differs = binary.substr(4 * ir::kHeaderWords) != binary_of(parent).substr(4 * ir::kHeaderWords);
    if (differs && testing::validation_error(*mutant).empty()) ++valid;
  }
  RecordProperty("parsed", static_cast<int>(parsed));
  RecordProperty("valid", static_cast<int>(valid));
  EXPECT_GT(parsed, mutants * 2 / 3);
  EXPECT_GT(valid, mutants / 5);
}

}  // namespace
}  // namespace spvshrink::fuzz
