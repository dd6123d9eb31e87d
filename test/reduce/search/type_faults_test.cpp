#include "reduce/search/type_faults.h"

#include <gtest/gtest.h>

#include "ir/validator.h"
#include "reduce/candidates.h"
#include "testing/shaders.h"

namespace spvshrink::testing {
namespace {

TEST(TypeFaults, AreAlwaysRefusedByTheValidatorAndAreMostOfWhatItRefuses) {
  std::vector<ir::Module> inputs{generated(1, 1)};
  for (const CorpusShader& shader : corpus(12)) inputs.push_back(*ir::parse(shader.words));
  ir::ValidatorOptions lenient;
  for (const ir::ValidatorSwitch& relaxation : ir::kValidatorSwitches) lenient.*relaxation.member = true;
  std::mt19937 random(1);
  size_t refused = 0;
  size_t foreseen = 0;
  for (const ir::Module& input : inputs) {
    const ir::Context context(input);
    EXPECT_FALSE(reduce::has_type_fault(context));
    for (const char* name : {"replace-type", "unwrap-type", "substitute-global", "simplify-constant"}) {
      const reduce::Opportunities found = finder_named(name).find(context);
      if (found.empty()) continue;
      const ir::Context candidate(apply_random(context, found, random));
      const bool is_valid = static_cast<bool>(ir::validate(ir::serialize(candidate.module()), lenient));
      EXPECT_FALSE(is_valid && reduce::has_type_fault(candidate)) << name;
      refused += is_valid ? 0 : 1;
      foreseen += reduce::has_type_fault(candidate) ? 1 : 0;
    }
  }
  EXPECT_GT(2 * foreseen, refused);
}

}  // namespace
}  // namespace spvshrink::testing
