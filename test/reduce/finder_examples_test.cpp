#include "reduce/finder_examples.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <map>

#include "reduce/candidates.h"
#include "testing/shaders.h"

namespace spvshrink::testing {
namespace {

// With SPVSHRINK_UPDATE_EXAMPLES set, the files are rewritten with what the finders do now, to be reviewed in the diff.
TEST(FinderExamples, GiveTheExpectedCandidates) {
  std::map<std::string, std::string> rewritten;
  for (const FinderExample& example : finder_examples()) {
    SCOPED_TRACE(example.finder + ": " + example.title);
    const ir::Context context(example.module);
    const reduce::Opportunities found = finder_named(example.finder).find(context);
    const ir::Module candidate = apply_chosen(context, found, [&](size_t number) {
      if (!example.left.empty())
        return reduce::subject_of(found[number].key) != context.definition(example.id(example.left)).serial;
      return example.taken.empty() || std::count(example.taken.begin(), example.taken.end(), number) != 0;
    });
    if (example.input.find("; invalid") == std::string::npos) {
      EXPECT_EQ(validation_error(example.module), "") << "the input";
      EXPECT_EQ(validation_error(candidate), "");
    }
    const std::string changes = example.changes_in(candidate);
    EXPECT_EQ(changes, example.expected);
    std::string& file = rewritten[example.path];
    file += (file.empty() ? "=== " : "\n=== ") + example.title + "\n" + example.input + "---\n" + changes;
  }
  EXPECT_FALSE(rewritten.empty());
  if (std::getenv("SPVSHRINK_UPDATE_EXAMPLES") == nullptr) return;
  for (const auto& [path, text] : rewritten) std::ofstream(path) << text;
}

}  // namespace
}  // namespace spvshrink::testing
