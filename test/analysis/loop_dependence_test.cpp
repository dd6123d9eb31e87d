#include "analysis/loops/loop_dependence.h"

#include <gtest/gtest.h>

#include "testing/shaders.h"

namespace spvshrink::analysis {
namespace {

ir::Module shader_with_loops(const std::string& body) {
  return testing::compiled(
      "#version 450\nlayout(binding = 0) buffer Data { uint A[400], M[20][20]; int x, y; };\nvoid main() {" + body +
      "}");
}

std::optional<uint64_t> trip_count_of(const std::string& loop) {
  return ir::Context(shader_with_loops(loop)).get<Loops>().all().at(0).trip_count;
}

// The dependences in the buffer, such as "flow(1,>)": a distance, or else the possible directions.
std::string dependences_of(const std::string& nest) {
  const ir::Context context(shader_with_loops(nest));
  std::vector<LoopAccess> accesses = find_loop_accesses(context, context.get<Loops>().all().at(0).header);
  std::erase_if(accesses, [](const LoopAccess& access) { return access.subscripts.empty(); });
  std::string text;
  for (const LoopDependence& dependence : find_loop_dependences(context, accesses)) {
    text += std::array{"flow(", "anti(", "output("}[static_cast<size_t>(dependence.kind)];
    for (const DirectionSet& direction : dependence.directions)
      text += (direction.distance ? std::to_string(*direction.distance)
                                  : std::string(direction.less ? "<" : "") + (direction.equal ? "=" : "") +
                                        (direction.greater ? ">" : "")) +
              ",";
    text.back() = ')';
  }
  return text;
}

TEST(LoopsTest, ASubscriptMayWrapAroundWhileItsAccessIsSkipped) {
  // Iteration 2^22 writes A[0] again.
  EXPECT_EQ(dependences_of("for (int i = 0; i < x; ++i) if (uint(i * 1024) < 400) A[i * 1024] = i;"), "output(<)");
  EXPECT_EQ(dependences_of("for (int i = 0; i < x; ++i) A[i * 1024] = i;"), "");
  EXPECT_EQ(dependences_of("for (int i = 0; i < x; ++i) if (i < 400) A[i] = i;"), "");
}

TEST(LoopsTest, CountsTrips) {
  EXPECT_EQ(trip_count_of("for (int i = 2; i < 14; ++i) A[i] = 0;"), 12);
  EXPECT_EQ(trip_count_of("for (int i = 9; i >= 0; i -= 4) A[i] = 0;"), 3);
  EXPECT_EQ(trip_count_of("for (uint i = 0; 9 != i; i += 3) A[i] = 0;"), 3);
  EXPECT_EQ(trip_count_of("for (int i = 5; i < 5; ++i) A[i] = 0;"), 0);
  EXPECT_EQ(trip_count_of("int n = 20; for (int i = 0; i < n / 3; ++i) A[i] = 0;"), 6);
  EXPECT_EQ(trip_count_of("int i = 0; do A[i] = 0; while (++i < 4);"), 3);
  EXPECT_EQ(trip_count_of("for (int i = 0;; ++i) { if (2 * i > 7) break; A[i] = 0; }"), 4);
}

TEST(LoopsTest, ClaimsNoCountThatItCannotKnow) {
  EXPECT_EQ(trip_count_of("for (int i = 0; i < x; ++i) A[i] = 0;"), std::nullopt);
  EXPECT_EQ(trip_count_of("int n = 0; for (int i = 0; i < 20 / n; ++i) A[i] = 0;"), std::nullopt);
  EXPECT_EQ(trip_count_of("for (uint i = 0; i != 10; i += 3) A[0] = i;"), std::nullopt);
  EXPECT_EQ(trip_count_of("for (uint i = 9; i >= 0; --i) A[0] = i;"), std::nullopt);
  EXPECT_EQ(trip_count_of("for (int i = 0; i < 9; ++i) if (A[i] == 0) --i;"), std::nullopt);
}

TEST(LoopDependenceTest, GivesKindsAndDistances) {
  EXPECT_EQ(dependences_of("for (int i = 2; i < 14; ++i) A[i] = A[i - 2];"), "flow(2)");
  EXPECT_EQ(dependences_of("for (int i = 0; i < x; i += 2) A[i] = A[i + 2];"), "anti(1)");
  EXPECT_EQ(dependences_of("for (int i = 13; i > 0; --i) { A[i] = 3; A[i + 1] = 5; }"), "output(1)");
  EXPECT_EQ(dependences_of("for (int i = 0; i < 9; ++i) A[i + x * y] += 1;"), "anti(0)");
  EXPECT_EQ(dependences_of("for (int i = 1; i < 9; ++i) for (int j = 0; j < 9; ++j) M[i][j] = M[i - 1][j + 1];"),
            "flow(1,-1)");
  EXPECT_EQ(dependences_of("for (int i = 0; i < 9; ++i) for (int j = i; j < 9; ++j) M[i][j] = M[i][j + 1];"),
            "anti(0,1)");
}

TEST(LoopDependenceTest, ProvesIndependence) {
  EXPECT_EQ(dependences_of("for (int i = 0; i < x; i += 2) A[i] = A[i + 1];"), "");
  EXPECT_EQ(dependences_of("for (int i = 0; i < 10; ++i) A[i] = A[i + 10];"), "");
  EXPECT_EQ(dependences_of("for (int i = 0; i < 10; ++i) M[i][i] = M[i + 1][i + 2];"), "");
}

TEST(LoopDependenceTest, WhatIsUnknownIsDependent) {
  EXPECT_EQ(dependences_of("for (int i = 0; i < 9; ++i) A[i + x] = A[i];"), "anti(<=)flow(<)");
  EXPECT_EQ(dependences_of("for (int i = 0; i < 9; ++i) A[x] = A[y];"), "anti(<=)flow(<)output(<)");
  EXPECT_EQ(dependences_of("for (int i = 0;; ++i) { if (i == 4) { A[i] = 1; break; } A[4] = 0; }"),
            "output(<)output(<)");
  EXPECT_EQ(dependences_of("for (int i = 0; i < 9; ++i) A[i * i] = 0;"), "output(<)");
}

}  // namespace
}  // namespace spvshrink::analysis
