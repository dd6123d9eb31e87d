#include "analysis/dependence/uniformity.h"

#include <gtest/gtest.h>

#include "analysis/named.h"
#include "testing/shaders.h"

namespace spvshrink::analysis {
namespace {

// `u` is uniform and `d` divergent.
ir::Module uniformity_shader(const std::string& body, const std::string& functions) {
  return testing::compiled(R"(#version 450
    #extension GL_KHR_shader_subgroup_arithmetic : require
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer B { uint data[]; };
    uint probe;
    )" + functions + "\nvoid main() { uint u = gl_WorkGroupID.x, d = gl_LocalInvocationID.x;" +
                           body + "}");
}

// A letter for each store to `probe`: U if its value is uniform, D if not.
template <typename Analysis = Uniformity>
std::string probes(const std::string& body, const std::string& functions = "") {
  const ir::Context context(uniformity_shader(body, functions));
  std::string letters;
  for (const ir::Index store : testing::stores_to(context, "probe"))
    letters += context.get<Analysis>().is_divergent(store) ? 'D' : 'U';
  return letters;
}

bool barrier_diverges(const std::string& body, const std::string& functions = "") {
  const ir::Context context(uniformity_shader(body, functions));
  const ir::Index barrier = testing::instructions_with(context, ir::Op::OpControlBarrier).at(0);
  return context.get<WorkgroupUniformity>().runs_divergently(context.block_of(barrier));
}

TEST(Uniformity, Sources) {
  EXPECT_EQ(probes("probe = u; probe = d; probe = data[u]; probe = data[d]; probe = atomicAdd(data[0], 1u);"), "UDUDD");
  EXPECT_EQ(probes("probe = subgroupAdd(d); probe = subgroupInclusiveAdd(u);"), "UD");
  EXPECT_EQ(probes<WorkgroupUniformity>("probe = subgroupAdd(d);"), "D");
  EXPECT_EQ(probes("data[d] = d; barrier(); probe = data[0];"), "U");
}

TEST(Uniformity, ABranchMattersWhereItsPathsJoin) {
  EXPECT_EQ(probes("uint x = 1; if (d > 3) { x = 2; probe = x; } probe = x; probe = u;"), "UDU");
  EXPECT_EQ(probes("uint x = 1; if (u > 3) x = 2; probe = x;"), "U");
  EXPECT_EQ(probes("if (d > 3) { uint x = 1; if (u > 3) x = 2; probe = x; }"), "U");
  EXPECT_EQ(probes("uint x = 1; if (u > 1) { if (d > 3) return; x = 2; } probe = x;"), "U");
  EXPECT_EQ(probes("uint x = 1; switch (d) { case 0: x = 2; case 1: probe = x; }"), "D");
}

TEST(Uniformity, InvocationsLeaveALoopInDifferentIterations) {
  EXPECT_EQ(probes("uint i = 0; for (; i < d; ++i) probe = i; probe = i;"), "UD");
  EXPECT_EQ(probes("uint i = 0; for (; i < u; ++i) { if (d > 3) continue; probe = i; } probe = i;"), "UU");
  EXPECT_EQ(probes("uint i = 0; for (;; ++i) { if (d > i) continue; if (u > 1) break; } probe = i;"), "D");
  EXPECT_EQ(probes("uint i = 0; for (;; ++i) if (i == d) break; probe = i;"), "D");
  EXPECT_EQ(probes("uint i = 0; if (u > 1) for (;; ++i) { if (i == d) break; } probe = i;"), "D");
  EXPECT_EQ(probes("uint i = 0; for (;; ++i) { if (d > i) data[d] = 0; if (i > u) break; } probe = i;"), "U");
  EXPECT_EQ(probes("uint i = 0; do { ++i; } while (i < d); probe = i;"), "D");
  EXPECT_EQ(probes("for (uint i = 0; i < u; ++i) { uint j = 0; while (j < d) ++j; probe = i; probe = j; }"), "UD");
}

TEST(Uniformity, ResultsAreJudgedCallByCall) {
  EXPECT_EQ(probes("probe = f(u); probe = f(d);", "uint f(uint x) { if (x > 3) return 1; return 2; }"), "UD");
  EXPECT_EQ(probes("probe = f();", "uint f() { if (gl_LocalInvocationID.x > 3) return 1; return 2; }"), "D");
  EXPECT_EQ(probes("if (d > 3) f(); probe = g;", "uint g = 0; void f() { g = 1; }"), "D");
}

TEST(Uniformity, FindsBarriersThatOnlySomeReach) {
  EXPECT_FALSE(barrier_diverges("if (d > 3) probe = 1; if (u > 3) barrier();"));
  EXPECT_TRUE(barrier_diverges("if (d > 3) return; barrier();"));
  EXPECT_TRUE(barrier_diverges("for (uint i = 0; i < 9; ++i) { barrier(); if (i == d) break; }"));
  EXPECT_FALSE(barrier_diverges("for (uint i = 0; i < d; ++i) probe = 1; barrier();"));
  EXPECT_TRUE(barrier_diverges("if (d > 3) wait();", "void wait() { barrier(); }"));
}

}  // namespace
}  // namespace spvshrink::analysis
