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

TEST(CommandLine, LeadingAssignmentsSetTheEnvironment) {
  EXPECT_EQ(printed_with_paths({"A=1 2", "B==", "sh", "-c", "echo $A $B $0", "C=3"}), "1 2 = C=3\n");
}

}  // namespace
}  // namespace spvshrink::oracle
