#include "oracle/tool.h"

#include <gtest/gtest.h>

#include "oracle/command/needless_flags.h"
#include "oracle/command/output_text.h"
#include "oracle/command/shell_text.h"
#include "oracle/signature/tracer.h"
#include "oracle/wanted_failure.h"

namespace spvshrink::oracle {
namespace {

ToolRun run_shell_tool(const std::string& script, ToolSettings settings = {}) {
  settings.command = *CommandLine::parse({"sh", "-c", script, "sh"});
  return *Tool(settings).run(ir::Words{1, 2});
}

TEST(Tool, RunsInAScratchFolderThatItsOutputDoesNotName) {
  const ToolRun run = run_shell_tool("ls; echo \"error: $1 is bad\" >&2; exit 2");
  EXPECT_EQ(run.output(), "shader.spv\nerror: shader.spv is bad\n");
  EXPECT_EQ(run.signature.text, "exit 2: error: FILE is bad");
}

TEST(Tool, NoRunSeesWhatAnotherLeft) {
  Tool tool({*CommandLine::parse({"sh", "-c", "ls -A; touch .litter", "sh"})});
  for (int round = 0; round < 2; ++round) EXPECT_EQ(tool.run(ir::Words{1})->output(), "shader.spv\n");
}

TEST(Tool, ATimeoutIsAFailureOnlyIfAsked) {
  EXPECT_EQ(run_shell_tool("sleep 60", {.limits = {0.05}}).verdict, ToolRun::Verdict::TimedOut);
  EXPECT_EQ(run_shell_tool("sleep 60", {.limits = {0.05}, .hang_is_failure = true}).signature.text, "hang");
}

TEST(Tool, StatusThreeMeansUnsupportedOnlyFromOurRun) {
  EXPECT_EQ(run_shell_tool("echo link error >&2; exit 3").verdict, ToolRun::Verdict::Failed);
  const ToolRun ours = run_shell_tool("echo 'spirv-shrink: error: no Int64' >&2; exit 3");
  EXPECT_EQ(ours.verdict, ToolRun::Verdict::Unsupported);
  EXPECT_FALSE(WantedFailure(*OutputPattern::compile("Int64"), false).shown_by(ours));
}

TEST(Tracer, LeavesStatusOutputAndLimitsAsTheyAre) {
  Unwinder unwinder;
  const Result<TracedResult> piped = run_traced({{"sh", "-c", "echo a | cat; sleep 60 & exit 7"}}, unwinder);
  EXPECT_EQ(piped->process.code, 7);
  EXPECT_EQ(piped->process.out, "a\n");
  EXPECT_TRUE(piped->stack.frames.empty());
  const Result<TracedResult> slow =
      run_traced({.arguments = {"sh", "-c", "sleep 60 | cat"}, .limits = {0.05}}, unwinder);
  EXPECT_EQ(slow->process.ending, ProcessResult::Ending::TimedOut);
}

TEST(OutputPattern, MatchesLinesOfAnyLength) {
  const OutputPattern pattern = *OutputPattern::compile("^id \\d+$|(a|b)*needle");
  EXPECT_TRUE(pattern.found_in("first\nid 12\r\n"));
  EXPECT_FALSE(pattern.found_in("id d\nan id 12"));
  EXPECT_TRUE(pattern.found_in(std::string(200'000, 'x') + "needle"));
  EXPECT_FALSE(OutputPattern::compile("(unclosed"));
}

TEST(NeedlessFlags, GoWithTheirValuesAndTheRestKeepTheirOrder) {
  const CommandLine given{{},
                          {"tool", "build", "-a", "--model", "50", "-b", "--in", "@@", "-o", "x y", "--level", "2"}};
  const auto still_fails = [](const CommandLine& line) -> Result<bool> {
    return contains(shell_text(line, "IN"), "--model 50 ") && contains(shell_text(line, "IN"), "--in IN");
  };
  EXPECT_EQ(shell_text(*drop_needless_flags(given, still_fails), "IN"), "tool build --model 50 --in IN -o 'x y'");
}

}  // namespace
}  // namespace spvshrink::oracle
