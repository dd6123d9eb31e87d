#include "analysis/dependence/dependency_graph.h"

#include <gtest/gtest.h>

#include <random>

#include "analysis/dependence/timing_leaks.h"
#include "analysis/dependence/uniformity.h"
#include "analysis/memory/liveness.h"
#include "analysis/named.h"
#include "testing/shaders.h"

namespace spvshrink::analysis {
namespace {

using ir::Op;

// The constants from 100 up that the last store to `result` needs, as in "101 103".
std::string needed_marks(const std::string& functions, const std::string& body) {
  const ir::Context context(
      testing::compiled("#version 450\nlayout(binding = 0) buffer B { int data[]; };\nint result;\n" + functions +
                        "\nvoid main() {" + body + "}"));
  const ir::Index root = testing::stores_to(context, "result").back();
  const std::vector<bool> needed = needed_instructions(context, {&root, 1});
  std::string marks;
  for (uint64_t mark = 100; mark < 120; ++mark)
    for (const ir::Index index : context.globals())
      if (needed[index] && ir::constant_value(context, context[index].result) == mark)
        marks += (marks.empty() ? "" : " ") + std::to_string(mark);
  return marks;
}

TEST(DependencyGraph, ALoadNeedsTheStoresThatReachIt) {
  EXPECT_EQ(needed_marks("", "int a = 100; a = 101; int b = 102; result = a; a = 103;"), "101");
  EXPECT_EQ(needed_marks("", "int a = 100; if (data[0] > 101) a = 102; if (data[0] > 103) data[1] = 0; result = a;"),
            "100 101 102");
  EXPECT_EQ(needed_marks("", "int a = 100; for (int i = 0; i < 101; ++i) { result = a; a = 102; }"), "100 101 102");
}

TEST(DependencyGraph, TellsElementsApartByConstantIndices) {
  EXPECT_EQ(needed_marks("", "int a[2]; a[0] = 100; a[0] = 101; a[1] = 102; result = a[0];"), "101");
  EXPECT_EQ(needed_marks("", "int a[2]; a[0] = 100; a[data[0]] = 101; result = a[0];"), "100 101");
}

TEST(DependencyGraph, ALoopNeedsAllItsExits) {
  EXPECT_EQ(
      needed_marks("", "int a = 0; while (true) { if (data[0] > 100) break; ++a; if (a > 101) break; } result = a;"),
      "100 101");
  EXPECT_EQ(needed_marks("", "if (data[0] > 100) return; result = 101;"), "100 101");
}

TEST(DependencyGraph, ASliceLeavesAFunctionWhereItEntered) {
  EXPECT_EQ(needed_marks("int f(int x, int y) { return x + 100; }", "int a = f(101, 102); result = f(103, 104);"),
            "100 103");
  EXPECT_EQ(needed_marks("void f(int x, out int y) { y = x; }", "int a = 100, b; f(101, a); f(102, b); result = a;"),
            "101");
  EXPECT_EQ(needed_marks("int g; void set(int x) { g = x; } int get() { return g; }",
                         "set(100); set(101); result = get(); set(102);"),
            "101");
}

TEST(DependencyGraph, AnInstructionInACalleeNeedsItsCallsButNotTheirResults) {
  EXPECT_EQ(needed_marks("int f(int x) { result = x; return 100; } int g() { return 101; }",
                         "int a = g(); if (data[0] > 102) a = f(103); data[0] = a + f(104);"),
            "102 103 104");
}

TEST(DependencyGraph, AChainedAssignmentPassesThroughTheInnerVariable) {
  const ir::Context context(testing::compiled("#version 450\nint a, b, c, d; void main() { a = (b = c); d = c; }"));
  const auto reaches = [&](const std::string& from, const std::string& to) {
    const ir::Index subject = context.index_of(testing::variable_named(context, from));
    const Slice slice(context.get<DependencyGraph>(), nodes_of(context, {&subject, 1}), Direction::Forward);
    return slice.contains(Node(testing::stores_to(context, to)[0]));
  };
  EXPECT_TRUE(reaches("c", "b"));
  EXPECT_TRUE(reaches("b", "a"));
  EXPECT_FALSE(reaches("a", "b"));
  EXPECT_FALSE(reaches("b", "d"));
}

size_t dependency_count(const ir::Context& context) {
  const DependencyGraph& graph = context.get<DependencyGraph>();
  size_t edges = 0;
  for (const Node node : graph.nodes()) edges += graph.dependencies(node).size();
  return edges;
}

// Each builds its shape at a given size, in which `result` needs the constant 100.
TEST(DependencyGraph, StaysLinearWhereExactnessWouldNot) {
  const auto calls_with_own_globals = [](int size) {
    std::string text = "int g0; void f0() { g0 = 100; }\n";
    for (int n = 1; n < size; ++n) {
      const std::string now = std::to_string(n);
      const std::string last = std::to_string(n - 1);
      text += "int g" + now + "; void f" + now + "() { f" + last + "(); g" + now + " = g" + last + "; }\n";
    }
    return text + "void main() { f" + std::to_string(size - 1) + "(); result = g" + std::to_string(size - 1) + "; }";
  };
  const auto cases_with_own_variables = [](int size) {
    std::string variables;
    std::string cases;
    std::string sum;
    for (int n = 0; n < size; ++n) {
      const std::string name = "v" + std::to_string(n);
      variables += "int " + name + ";";
      cases += "case " + std::to_string(n) + ": " + name + (n + 1 == size ? " = 100; break;" : " = 1; break;");
      sum += "result += " + name + ";";
    }
    return "void main() {" + variables + "switch (result) {" + cases + "}" + sum + "}";
  };
  for (const auto& shape : {+calls_with_own_globals, +cases_with_own_variables}) {
    std::vector<size_t> edges;
    for (const int size : {400, 1600}) {
      const ir::Context context(testing::compiled("#version 450\nint result;\n" + shape(size)));
      edges.push_back(dependency_count(context));
      const ir::Index root = testing::stores_to(context, "result").back();
      const std::vector<bool> needed = needed_instructions(context, {&root, 1});
      for (const ir::Index store : testing::instructions_with(context, Op::OpStore))
        EXPECT_TRUE(needed[store] || ir::constant_value(context, context[store].id(1)) != 100U);
    }
    EXPECT_LT(edges[1], 5 * edges[0]);
  }
}

TEST(DependencyGraph, AnalysesAcceptWhateverParses) {
  std::vector<ir::Module> seeds{testing::generated(1, 3)};
  for (const testing::CorpusShader& shader : testing::corpus(8)) seeds.push_back(*ir::parse(shader.words));
  std::mt19937 random(1);
  for (size_t round = 0; round < 600; ++round) {
    ir::Module module = seeds[round % 2 == 0 ? 0 : random() % seeds.size()];
    const auto any = [&]() -> ir::Instruction& { return module.instructions[random() % module.instructions.size()]; };
    for (size_t damage = 1 + random() % 30; damage-- > 0;) {
      ir::Instruction& victim = any();
      const auto choice = random() % 8;
      if (choice == 0) {
        std::swap(victim, any());
      } else if (choice == 1) {
        victim = any();
      } else if (victim.size() > 0) {
        ir::Operand& operand = victim.operands[random() % victim.size()];
        if (operand.is_id()) operand.word = 1 + random() % module.bound;
      }
    }
    const ir::Context context(std::move(module));
    const ir::Index root(random() % context.size());
    EXPECT_TRUE(needed_instructions(context, {&root, 1})[root]);
    context.get<Uniformity>();
    context.get<Liveness>();
    for (const TimingLeak& leak : context.get<TimingLeaks>().leaks())
      EXPECT_GE(context.get<TimingLeaks>().path(leak).size(), 2U);
  }
}

}  // namespace
}  // namespace spvshrink::analysis
