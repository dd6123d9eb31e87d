#include "oracle/command/command_line.h"

#include <gtest/gtest.h>

namespace spvshrink::oracle {
namespace {

std::string printed_with_paths(const std::vector<std::string>& words, const std::string& output = "") {
  return run_process(CommandLine::parse(words)->with_paths("a 'b\" $c", output))->out;
}

TEST(CommandLine, PutsThePathLastOrAtEveryMarker) {
  EXPECT_EQ(printed_with_paths({"printf", "<%s>", "x"}), "<x><a 'b\" $c>");
  EXPECT_EQ(printed_with_paths({"printf", "<%s>", "--in=@@", "@out"}), "<--in=a 'b\" $c><@out>");
  EXPECT_EQ(printed_with_paths({"printf", "<%s>", "@out", "@@"}, "@@"), "<@@><a 'b\" $c>");
}

TEST(CommandLine, ShellTextNeverParsesThePaths) {
  EXPECT_EQ(printed_with_paths({"printf '<%s>'", "x y"}), "<x y><a 'b\" $c>");
  EXPECT_EQ(printed_with_paths({"printf '<%s>' @@ \"-@@\" '@@-' @out | cat"}, "*"),
            "<a 'b\" $c><-a 'b\" $c><a 'b\" $c-><*>");
}

TEST(CommandLine, AMarkerIsNotTheStartOfALongerWord) {
  const CommandLine line = *CommandLine::parse({"echo", "@output.rsp", "@out.@stage", "@stages", "@@"});
  EXPECT_EQ(line.count(kOutputMarker), 1U);
  EXPECT_EQ(run_process(line.with_paths("in", "out", "frag"))->out, "@output.rsp out.frag @stages in\n");
}

TEST(CommandLine, AStepRunsAsAShellWouldRunIt) {
  const auto printed = [](const std::string& text) {
    return run_process(CommandLine::parse_step(text)->with_paths("in", "a 'b", "frag"))->out;
  };
  EXPECT_EQ(printed(R"(printf '<%s>' a\ b "c \"d\n" '' @out)"), R"(<a b><c "d\n><><a 'b>)");
  EXPECT_EQ(printed("A=1 printenv A"), "1\n");
  EXPECT_EQ(printed("echo"), "a 'b\n");
  EXPECT_EQ(printed("echo \"$((1 + 1))\" @out.@stage @@ | cat"), "2 a 'b.frag in\n");
  EXPECT_FALSE(CommandLine::parse_step(" "));
  EXPECT_FALSE(CommandLine::parse_step("no-such-program @out"));
}

TEST(CommandLine, LeadingAssignmentsSetTheEnvironment) {
  EXPECT_EQ(printed_with_paths({"A=1 2", "B==", "sh", "-c", "echo $A $B $0", "C=3"}), "1 2 = C=3\n");
}

}  // namespace
}  // namespace spvshrink::oracle
