#include "analysis/dependence/timing_leaks.h"

#include <gtest/gtest.h>

#include "testing/shaders.h"

namespace spvshrink::analysis {
namespace {

using Kind = TimingLeak::Kind;
using Kinds = std::vector<Kind>;

// `t` is a texture's value and `clean` is not.
Kinds leaks_in(const std::string& body, const std::string& functions = "") {
  const ir::Context context(testing::compiled(R"(#version 450
    layout(binding = 0) uniform sampler2D tex;
    layout(location = 0) in vec2 uv;
    layout(location = 0) out vec4 color;
    )" + functions + "\nvoid main() { float t = texture(tex, uv).r, clean = uv.x;" +
                                                  body + "}",
                                              "frag"));
  const TimingLeaks& found = context.get<TimingLeaks>();
  Kinds kinds;
  for (const TimingLeak& leak : found.leaks()) {
    const std::vector<Node> path = found.path(leak);
    EXPECT_TRUE(has(context[ir::Index(path.front())].opcode, ir::Trait::Texture));
    EXPECT_EQ(path.back(), leak.place);
    kinds.push_back(leak.kind);
  }
  return kinds;
}

TEST(TimingLeaks, FindsEachKind) {
  EXPECT_EQ(leaks_in("if (t > 0.5) discard;"), Kinds{Kind::Branch});
  EXPECT_EQ(leaks_in("switch (int(t)) { case 1: discard; }"), Kinds{Kind::Branch});
  EXPECT_EQ(leaks_in("for (float i = 0; i < t; ++i) color += 1;"), Kinds{Kind::Loop});
  EXPECT_EQ(leaks_in("do { clean += t; } while (clean < 9);"), Kinds{Kind::Loop});
  EXPECT_EQ(leaks_in("color = vec4(t > 0.5 && sin(uv.y) > 0);"), Kinds{Kind::ShortCircuit});
  EXPECT_EQ(leaks_in("color = texture(tex, uv + t);"), Kinds{Kind::Coordinates});
  EXPECT_EQ(leaks_in("color = texture(tex, uv, t);"), Kinds{Kind::Bias});
  EXPECT_EQ(leaks_in("color = textureLod(tex, uv, t);"), Kinds{Kind::Lod});
  EXPECT_EQ(leaks_in("color = textureGrad(tex, uv, uv, vec2(t));"), Kinds{Kind::Lod});
}

TEST(TimingLeaks, PlainDataFlowIsNoLeak) {
  EXPECT_EQ(leaks_in("bool a = t > 0.5, b = clean > 0.5; color = vec4(mix(1.0, 2.0, a && b));"), Kinds{});
  EXPECT_EQ(leaks_in("if (clean > 0.5) color = texture(tex, uv) * t;"), Kinds{});
  EXPECT_EQ(leaks_in("t = clean; if (t > 0.5) discard;"), Kinds{});
  EXPECT_EQ(leaks_in("vec2 v; v.x = t; v.y = clean; if (v.y > 0.5) discard;"), Kinds{});
}

TEST(TimingLeaks, FollowsMemoryAndLoops) {
  EXPECT_EQ(leaks_in("float a[4]; a[int(clean)] = t; if (a[1] > 0.5) discard;"), Kinds{Kind::Branch});
  EXPECT_EQ(leaks_in("for (int i = 0; i < 2; ++i) { if (clean > 0.5) discard; clean = t; }"), Kinds{Kind::Branch});
  EXPECT_EQ(leaks_in("float whole; modf(t, whole); if (whole > 0.5) discard;"), Kinds{Kind::Branch});
}

TEST(TimingLeaks, TellsCallSitesApart) {
  const std::string helpers = R"(
    float kept;
    float twice(float x) { return 2 * x; }
    float outer(float x) { return twice(x); }
    void copy(float from, out float to) { to = from; }
    void keep(float x) { kept = x; }
    void test(float x) { if (x > 0.5) discard; }
    float fetch() { return texture(tex, uv).g; })";
  EXPECT_EQ(leaks_in("color.r = outer(t); if (outer(clean) > 0.5) discard;", helpers), Kinds{});
  EXPECT_EQ(leaks_in("color.r = outer(clean); if (outer(t) > 0.5) discard;", helpers), Kinds{Kind::Branch});
  EXPECT_EQ(leaks_in("float a, b; copy(t, a); copy(clean, b); if (b > 0.5) discard;", helpers), Kinds{});
  EXPECT_EQ(leaks_in("float a, b; copy(t, a); copy(clean, b); if (a > 0.5) discard;", helpers), Kinds{Kind::Branch});
  EXPECT_EQ(leaks_in("keep(t); keep(clean); test(kept);", helpers), Kinds{});
  EXPECT_EQ(leaks_in("keep(clean); keep(t); test(kept);", helpers), Kinds{Kind::Branch});
  EXPECT_EQ(leaks_in("test(twice(fetch()));", helpers), Kinds{Kind::Branch});
}

}  // namespace
}  // namespace spvshrink::analysis
