#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "ir/text.h"
#include "opt/run_passes.h"
#include "testing/shaders.h"

// Each file in test/opt/examples is assembly with these comments:
//
//   ; run: FLAG       a pass to run
//   ; expect: TEXT    the result holds this, after the text that was expected before it
//   ; absent: TEXT    the result does not hold this
//   ; needs: NAME     a capability that older assemblers do not know; the example is then skipped
namespace spvshrink::testing {
namespace {

std::vector<std::string> directives(const std::string& text, const std::string& name) {
  std::vector<std::string> values;
  std::istringstream lines(text);
  const std::string start = "; " + name + ": ";
  for (std::string line; std::getline(lines, line);)
    if (line.starts_with(start)) values.push_back(line.substr(start.size()));
  return values;
}

std::vector<std::string> example_names() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(source_dir() + "/test/opt/examples"))
    names.push_back(entry.path().filename());
  std::sort(names.begin(), names.end());
  return names;
}

class PassExample : public ::testing::TestWithParam<std::string> {};

TEST_P(PassExample, GivesTheExpectedText) {
  std::stringstream file;
  file << std::ifstream(source_dir() + "/test/opt/examples/" + GetParam()).rdbuf();
  const Result<ir::Words> input = ir::assemble(file.str(), ir::spirv_version(1, 6));
  for (const std::string& name : directives(file.str(), "needs"))
    if (!input && input.error().message.find("Invalid capability") != std::string::npos) GTEST_SKIP() << name;
  ASSERT_TRUE(input) << input.error().message;

  const ir::Module output = optimized(*ir::parse(*input), directives(file.str(), "run"));
  const std::string text = *ir::disassemble(ir::serialize(output), {.friendly_names = true, .indent = false});
  size_t position = 0;
  for (const std::string& expected : directives(file.str(), "expect")) {
    position = text.find(expected, position);
    ASSERT_NE(position++, std::string::npos) << expected << " is missing from\n" << text;
  }
  for (const std::string& absent : directives(file.str(), "absent"))
    EXPECT_EQ(text.find(absent), std::string::npos) << text;
}

INSTANTIATE_TEST_SUITE_P(Files, PassExample, ::testing::ValuesIn(example_names()));

}  // namespace
}  // namespace spvshrink::testing
