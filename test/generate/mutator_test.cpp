#include "generate/mutator.h"

#include <gtest/gtest.h>

#include <set>

#include "opt/execution.h"
#include "opt/run_passes.h"
#include "support/hash.h"
#include "testing/shaders.h"

namespace spvshrink::generate {
namespace {

TEST(Mutator, GivesValidAndDistinctShadersOfWhichManyRunClean) {
  const ir::Words original = ir::serialize(testing::compiled(R"(#version 450
    layout(binding = 0) buffer B { uvec2 u; int i; vec3 v; float f; };
    void main() { u = u * 3u + u.yx; i = max(i - 4, -i) ^ int(u.x); v = v * v + abs(f); if (f < v.x) i += 1; })"));
  constexpr uint32_t kMutants = 40;
  std::set<ir::Words> seen = {original};
  uint32_t clean = 0;
  for (uint32_t number = 0; number < kMutants; ++number) {
    const ir::Words words = mutant(original, 1, number);
    EXPECT_EQ(words, mutant(original, 1, number));
    EXPECT_TRUE(seen.insert(words).second) << number;
    EXPECT_EQ(testing::validation_error(*ir::parse(words)), "") << number;
    clean += testing::interpreted(*ir::parse(words)).done() ? 1 : 0;
  }
  EXPECT_GT(clean, kMutants / 3);
}

TEST(Mutator, DeclinesWhatHasNoArithmetic) {
  EXPECT_EQ(mutant(ir::serialize(testing::compiled("#version 450\nvoid main() {}")), 1, 1), ir::Words());
  EXPECT_EQ(mutant(ir::Words{1, 2, 3}, 1, 1), ir::Words());
}

TEST(Mutator, KeepsTheCorpusValid) {
  unsigned mutated = 0;
  for (const testing::CorpusShader& original : testing::corpus()) {
    for (unsigned number = 0; number < testing::campaign_size(1); ++number) {
      const ir::Words words = mutant(original.words, hash_text(original.name), number);
      if (words.empty()) continue;
      EXPECT_EQ(testing::validation_error(*ir::parse(words)), "") << original.name << ", mutant " << number;
      ++mutated;
    }
  }
  RecordProperty("mutated", static_cast<int>(mutated));
  EXPECT_GT(mutated, 0U);
}

}  // namespace
}  // namespace spvshrink::generate
