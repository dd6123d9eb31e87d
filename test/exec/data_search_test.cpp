#include <gtest/gtest.h>

#include "exec/compare.h"
#include "exec/data_search/search.h"
#include "exec/reference/reference.h"
#include "exec/results.h"
#include "testing/shaders.h"

namespace spvshrink::exec {
namespace {

// A fragment shader. With FAULT, the one `PLUS` in it is a minus.
struct HiddenFault {
  const char* name;
  const char* declarations;
  const char* body;
  const char* vertex_shader = nullptr;
};

Job job_with_fault(const HiddenFault& shader, const char* plus) {
  const std::string source =
      std::string(
          "#version 450\n#extension GL_EXT_nonuniform_qualifier : require\n"
          "#extension GL_EXT_buffer_reference : require\n#extension GL_ARB_sparse_texture2 : require\n#define PLUS ") +
      plus + "\nlayout(location = 0) in vec3 v; layout(location = 0) out vec4 c;\n" + shader.declarations +
      "\nvoid main() { c = vec4(0); " + shader.body + " }";
  Job job{{{ir::serialize(testing::compiled(source, "frag"))}}, {.size = {16, 16}}};
  if (shader.vertex_shader != nullptr)
    job.stages.push_back({ir::serialize(testing::compiled(shader.vertex_shader, "vert"))});
  return job;
}

bool shows_fault(const HiddenFault& shader, Inputs inputs) {
  const std::unique_ptr<Executor> executor = reference::open_reference();
  inputs.undefined_values.emplace();
  const Outcome right = *executor->run({job_with_fault(shader, "+").stages, inputs}, {});
  if (!right.done()) return false;
  const Outcome wrong = *executor->run({job_with_fault(shader, "-").stages, with_contents_of(right, inputs)}, {});
  return !wrong.done() || first_difference(right, wrong);
}

constexpr const char* kProjectingVertices = R"(#version 450
layout(location = 0) in vec3 p; layout(location = 0) out vec3 v;
layout(binding = 9) uniform M { mat4 projection, view; };
void main() { v = p + 2; gl_Position = projection * view * vec4(p, 1) + vec4(1000, 0, 0, 0); })";

constexpr HiddenFault kHiddenFaults[] = {
    {"ModeFromAConstant", "layout(binding = 0) uniform U { int mode; };", "if (mode == 4711) c.x = v.x PLUS v.y;"},
    {"NestedConditions", "layout(binding = 0) uniform U { int a, b; float f; };",
     "if (a * 3 + 1 == 301) if (b - a == 17) if (f > 100.0 && f < 101.0) c.x = v.x PLUS v.y;"},
    {"SwitchCase", "layout(push_constant) uniform P { uint mode; };",
     "switch (mode) { case 77u: c.y = 1; break; case 1234u: c.x = v.x PLUS v.y; }"},
    {"SpecializationConstant", "layout(constant_id = 3) const int kModel = 0;",
     "if (kModel == 21) c.x = v.x PLUS v.y;"},
    {"VaryingBeyondOne", "", "if (v.z > 40.0) c.x = v.x PLUS v.y;"},
    {"ClampedAway", "layout(binding = 0) uniform U { vec3 l; };", "c.x = max(dot(v, l) - 50.0, 0.0) * (v.x PLUS v.y);"},
    {"AngleBeyondPi", "layout(binding = 0) uniform U { float time; };", "c.x = sin(time * 10.0 + 300.0) PLUS v.x;"},
    {"RootOfANegative", "layout(binding = 0) uniform U { float r; };", "c.x = sqrt(r - 20.0) PLUS v.x;"},
    {"IndexOutOfBounds", "layout(binding = 0) readonly buffer B { uint index; float table[4]; };",
     "c.x = table[index] PLUS v.x;"},
    {"IndexInAFloat", "layout(binding = 0) uniform U { vec4 words; float table[8]; };",
     "c.x = table[floatBitsToUint(words.y)] PLUS v.x;"},
    {"TexelInAFloat", "layout(binding = 0) uniform U { vec4 at; }; layout(binding = 1) uniform sampler2D t;",
     "c.x = texelFetch(t, floatBitsToInt(at.xy), 0).x PLUS v.x;"},
    {"BufferTooSmall", "layout(binding = 0) readonly buffer B { float far[]; };", "c.x = far[20000] PLUS v.x;"},
    {"MipLevel", "layout(binding = 0) uniform sampler2D t;", "c.x = texelFetch(t, ivec2(1), 3).x PLUS v.x;"},
    {"LevelOfDetail", "layout(binding = 0) uniform sampler2D t;", "c = textureLod(t, v.xy, 1.0 PLUS 2.0 * v.z);"},
    // Its third operand is a component, not the mask of its image operands.
    {"SparseGather", "layout(binding = 0) uniform sampler2D t; layout(binding = 1) uniform U { int mode; };",
     "vec4 r, g, b, a; sparseTextureGatherARB(t, v.xy, r, 0); sparseTextureGatherARB(t, v.xy, g, 1);"
     "sparseTextureGatherARB(t, v.xy, b, 2); sparseTextureGatherARB(t, v.xy, a, 3);"
     "c = r + g + b + a; if (mode == 4711) c.x = v.x PLUS v.y;"},
    {"AddressOfARacingStore",
     "layout(location = 1) flat in uvec2 at; layout(binding = 0) readonly buffer A { uint from[]; };"
     "layout(binding = 1) writeonly buffer B { uint to[]; };",
     "to[at.x + 16u PLUS 1u] = from[at.y];"},
    {"ModeBesideAnAddress",
     "layout(buffer_reference) readonly buffer R { float f; }; layout(push_constant) uniform P { R r; int mode; };",
     "if (mode == 4711) c.x = v.x PLUS r.f;"},
    {"AddressesInABufferTooSmall",
     "layout(buffer_reference) readonly buffer R { float f; }; struct E { R r; float g; };"
     "layout(binding = 0) readonly buffer B { E e[]; };",
     "c.x = e[2000].g PLUS e[int(v.y > 2.0)].r.f;"},
    {"GeometryOutOfSight", "", "c.x = v.x PLUS v.y;", kProjectingVertices},
};

class FoundData : public ::testing::TestWithParam<HiddenFault> {};

TEST_P(FoundData, ShowsAFaultThatSeededDataHides) {
  const Job job = job_with_fault(GetParam(), "+");
  EXPECT_FALSE(shows_fault(GetParam(), job.inputs));
  EXPECT_TRUE(std::ranges::any_of(data_search::find_data(job, {}, {}),
                                  [](const Inputs& found) { return shows_fault(GetParam(), found); }));
}

INSTANTIATE_TEST_SUITE_P(DataSearch, FoundData, ::testing::ValuesIn(kHiddenFaults),
                         [](const auto& each) { return std::string(each.param.name); });

constexpr HiddenFault kThreeSources = {
    "",
    "layout(binding = 0) uniform U { int a; }; layout(binding = 1) uniform W { int b; };"
    "layout(push_constant) uniform P { int p; };"
    "layout(constant_id = 0) const int kGiven = 0;"
    "layout(constant_id = 1) const int kKept = 0;"
    "layout(constant_id = 2) const int kLength = 2;",
    "float f[kLength]; f[0] = v.x; if (a == 50) c.x = f[0]; if (b == 60) c.y = 1;"
    "if (p == 70) c.z = 1; if (kGiven == 5 || kKept == 6 || kLength == 7) c.w = 1;"};

TEST(DataSearch, LeavesWhatIsGivenOrBoundAsItIs) {
  Job job = job_with_fault(kThreeSources, "+");
  job.inputs.buffers[{0, 0}] = {1, 0, 0, 0};
  job.inputs.push = {2, 0, 0, 0};
  job.inputs.spec[0] = "3";
  bool has_found_b = false;
  for (const Inputs& found : data_search::find_data(job, {.kept_constants = {1}}, {})) {
    EXPECT_EQ(found.buffers.at({0, 0}), job.inputs.buffers.at({0, 0}));
    EXPECT_EQ(found.push, job.inputs.push);
    EXPECT_EQ(found.spec, job.inputs.spec);
    has_found_b = has_found_b || found.buffers.at({0, 1}).front() == 60;
  }
  EXPECT_TRUE(has_found_b);
}

TEST(DataSearch, DependsOnlyOnTheJobAndKeepsItsBudget) {
  const Job job = job_with_fault(kThreeSources, "+");
  const auto buffers_found = [&](uint64_t steps) {
    std::vector<std::map<Slot, Bytes>> all;
    for (const Inputs& found : data_search::find_data(job, {steps}, {})) all.push_back(found.buffers);
    return all;
  };
  EXPECT_FALSE(buffers_found(data_search::kUsualSteps).empty());
  EXPECT_EQ(buffers_found(data_search::kUsualSteps), buffers_found(data_search::kUsualSteps));
  EXPECT_TRUE(buffers_found(1000).empty());
}

}  // namespace
}  // namespace spvshrink::exec
