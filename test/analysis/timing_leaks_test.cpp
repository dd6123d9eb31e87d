#include "analysis/dependence/timing_leaks.h"

#include <gtest/gtest.h>

#include "testing/shaders.h"

namespace spvshrink::analysis {
namespace {

using Kind = TimingLeak::Kind;
using Kinds = std::vector<Kind>;

Kinds leaks_in(ir::Module module) {
  const ir::Context context(std::move(module));
  const TimingLeaks& found = context.get<TimingLeaks>();
  Kinds kinds;
  for (const TimingLeak& leak : found.leaks()) {
    const std::vector<Node> path = found.path(leak);
    const ir::Instruction& first = context[ir::Index(path.front())];
    EXPECT_TRUE(accesses_texels(context, first) || ir::is_atomic(first.opcode) || is_opaque(context, first));
    EXPECT_EQ(path.back(), leak.place);
    kinds.push_back(leak.kind);
  }
  return kinds;
}

// `t` is a texture's value and `clean` is not.
Kinds leaks_in(const std::string& body, const std::string& functions = "") {
  return leaks_in(testing::compiled(R"(#version 450
    #extension GL_ARB_sparse_texture2 : enable
    #extension GL_AMD_shader_trinary_minmax : enable
    layout(binding = 0) uniform sampler2D tex;
    layout(location = 0) in vec2 uv;
    layout(location = 0) out vec4 color;
    )" + functions + "\nvoid main() { float t = texture(tex, uv).r, clean = uv.x;" +
                                        body + "}",
                                    "frag"));
}

constexpr const char* kResources = R"(
    layout(binding = 1, r32ui) uniform uimage2D picture;
    layout(binding = 2, r32ui) uniform uimage2DMS samples;
    layout(binding = 3) uniform sampler2D many[4];
    layout(binding = 4) buffer Data { uint count; uint sum; float table[]; };
    layout(binding = 5) uniform Lookup { vec4 colors[8]; };
    layout(binding = 6, input_attachment_index = 0) uniform subpassInput earlier;)";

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

TEST(TimingLeaks, FindsTheCoordinatesOfEveryImageAccess) {
  for (const char* body :
       {"color = imageLoad(picture, ivec2(t));", "imageStore(picture, ivec2(t), uvec4(1));",
        "color = imageLoad(samples, ivec2(0), int(t));", "imageStore(samples, ivec2(0), int(t), uvec4(1));",
        "uvec4 texel; sparseImageLoadARB(picture, ivec2(t), texel);", "color = texelFetch(tex, ivec2(t), 0);",
        "color = textureGather(tex, vec2(t));", "color = textureGatherOffset(tex, uv, ivec2(t));"})
    EXPECT_EQ(leaks_in(body, kResources), Kinds{Kind::Coordinates}) << body;
}

TEST(TimingLeaks, FindsTheAddressOfEveryMemoryAccess) {
  for (const char* body : {"color.r = table[int(t)];", "table[int(t)] = 1;", "color = colors[int(t)];",
                           "imageAtomicAdd(picture, ivec2(t), 1u);", "float a[4]; a[int(t)] = 1;",
                           "color = texture(many[int(t)], uv);", "color.rg = textureSize(many[int(t)], 0);"})
    EXPECT_EQ(leaks_in(body, kResources), Kinds{Kind::Address}) << body;
  EXPECT_EQ(leaks_in("color = read(many[int(t)]);",
                     std::string(kResources) + "vec4 read(sampler2D one) { return texture(one, uv); }"),
            Kinds{Kind::Address});
}

TEST(TimingLeaks, WritingTheValueToAFixedPlaceIsNoLeak) {
  EXPECT_EQ(leaks_in("imageStore(picture, ivec2(clean), uvec4(t)); imageAtomicAdd(picture, ivec2(0), uint(t));"
                     "table[int(clean)] = t; atomicAdd(sum, uint(t)); if (count > 0) discard;",
                     kResources),
            Kinds{});
}

TEST(TimingLeaks, EveryReadOfAnImageGivesATextureValue) {
  for (const std::string read :
       {"imageLoad(picture, ivec2(0)).r", "imageAtomicAdd(picture, ivec2(0), 1u)", "subpassLoad(earlier).r"})
    EXPECT_EQ(leaks_in("if (" + read + " > 0) discard;", kResources), Kinds{Kind::Branch}) << read;
}

TEST(TimingLeaks, FollowsValuesFromOtherInvocations) {
  EXPECT_EQ(leaks_in("if (atomicAdd(sum, 0u) > 0) discard; atomicAdd(sum, uint(t));", kResources), Kinds{Kind::Branch});
  EXPECT_EQ(leaks_in("if (count > 0) discard; count = sum; sum = uint(t);", kResources), Kinds{Kind::Branch});
  EXPECT_EQ(leaks_in("if (peek() > 0) discard; sum = uint(t); color.r = peek();",
                     std::string(kResources) + "uint peek() { return sum; }"),
            Kinds{Kind::Branch});
}

TEST(TimingLeaks, ReportsWhatItCannotFollow) {
  EXPECT_EQ(leaks_in("color.r = min3(t, clean, 1.0);"), Kinds{Kind::Unknown});
  EXPECT_EQ(leaks_in("color.r = min3(clean, uv.y, 1.0) + t;"), Kinds{});
  const auto with_imported_call = [](const std::string& type) {
    return testing::assembled(R"(OpCapability Shader
      OpCapability Linkage
      OpMemoryModel Logical GLSL450
      OpDecorate %imported LinkageAttributes "imported" Import
      %void = OpTypeVoid
      %float = OpTypeFloat 32
      %fn = OpTypeFunction %void
      %other = )" + type + R"(
      %imported = OpFunction %void None %fn
      OpFunctionEnd
      %main = OpFunction %void None %fn
      %entry = OpLabel
      %call = OpFunctionCall %void %imported
      OpReturn
      OpFunctionEnd)");
  };
  EXPECT_EQ(leaks_in(with_imported_call("OpTypeImage %float 2D 0 0 0 1 Unknown")), Kinds{Kind::Unknown});
  EXPECT_EQ(leaks_in(with_imported_call("OpTypeBool")), Kinds{});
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
