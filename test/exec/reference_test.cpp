#include <bit>
#include <cmath>

#include "opt/execution.h"
#include "testing/shaders.h"

namespace spvshrink::exec {
namespace {

using DataWords = std::vector<uint32_t>;

constexpr const char* kExtensions = R"(#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
)";

// `u` starts as 0 to 7, and `f` as the same in floats. `i` is the invocation.
Outcome on_reference(const std::string& body, uint32_t invocations = 1, const std::string& globals = "",
                     Inputs inputs = {}) {
  DataWords words = {0, 1, 2, 3, 4, 5, 6, 7};
  inputs.buffers[{0, 0}] = testing::bytes_of(words);
  for (uint32_t& word : words) word = std::bit_cast<uint32_t>(static_cast<float>(word));
  inputs.buffers[{0, 1}] = testing::bytes_of(words);
  return testing::interpreted(
      testing::compiled(
          kExtensions + ("layout(local_size_x = " + std::to_string(invocations)) + ") in;\n" +
          "layout(binding = 0) coherent buffer U { uint u[]; };\nlayout(binding = 1) buffer F { float f[]; };\n" +
          globals + "\nvoid main() { uint i = gl_LocalInvocationIndex; u.length(); f.length();\n" + body + "\n}"),
      inputs);
}

// A letter for each word of a buffer: exact, ranged or undecided.
std::string certainty(const Outcome& outcome, size_t binding) {
  if (!outcome.done()) return outcome.reason();
  const Memory& memory = outcome.memories.at(binding);
  std::string letters(memory.after.size() / 4, '.');
  for (const NumberRange& range : memory.ranges) letters[range.field.offset / 4] = 'r';
  for (const ByteSpan& span : memory.undecided)
    for (uint32_t at = span.offset; at < span.end; ++at) letters[at / 4] = '?';
  return letters;
}

void expect_undefined(const Outcome& outcome, const std::string& words) {
  EXPECT_TRUE(outcome.failed_as(Failure::Kind::Undefined)) << words << ": " << outcome.reason();
  EXPECT_NE(outcome.reason().find(words), std::string::npos) << outcome.reason();
}

// Its two sides are within rounding of each other.
constexpr const char* kTie = "(f[1] / f[3] * f[3] < 1.0)";

TEST(Reference, FindsUndefinedBehaviourOfOneInvocation) {
  const std::pair<const char*, const char*> cases[] = {
      {"uint x; u[0] = x + 1u;", "an uninitialized value reaches an output"},
      {"uint x; if (x > 1u) u[0] = 1u;", "an uninitialized value reaches a branch"},
      {"uint x; u[x] = 1u;", "an uninitialized value reaches an address"},
      {"u[u[7] + 1u] = 1u;", "out of bounds, to index 8 of 8"},
      {"uint a[2] = {1u, 2u}; u[0] = a[int(u[0]) - 1];", "out of bounds, to index -1 of 2"},
      {"uint x = 1u / u[0];", "a division by zero"},
      {"u[0] = uint(int(u[1] << 31) / -int(u[1]));", "a signed division that overflows"},
      {"u[0] = uint(-int(u[3]) % 2);", "the remainder of a negative operand"},
      {"u[0] = 1u << (u[4] * 8u);", "a shift or bit field beyond the width"},
      {"u[0] = clamp(1u, u[3], u[2]);", "its bounds reversed"},
      {"u[0] = uint(-f[1]);", "a conversion that does not fit"},
      {"f[0] = sqrt(-f[1]);", "outside its domain"},
      {"f[0] = pow(f[0], f[0]);", "outside its domain"},
      {"u[0] = subgroupShuffleUp(i, 1u);", "an inactive invocation"},
      {"u[0] = subgroupClusteredAdd(i, 16u);", "larger than the subgroup"},
  };
  for (const auto& [body, words] : cases) expect_undefined(on_reference(body), words);
}

TEST(Reference, LetsUndefinedValuesBeUntilTheyMatter) {
  EXPECT_EQ(
      on_reference("uint x; uvec2 v; v.x = 1u; u[0] = x; u[0] = (x & u[2] - 2u) + (v + v).x + (u[1] > 0u ? i : x);")
          .reason(),
      "");
}

TEST(Reference, NamesTheInvocation) {
  const Outcome outcome = on_reference("uint x = 1u / (gl_GlobalInvocationID.x - 6u);", 4, "", {.groups = {2, 1, 1}});
  expect_undefined(outcome, "OpUDiv");
  EXPECT_EQ(outcome.fault.workgroup[0], 1U);
  EXPECT_EQ(outcome.fault.local_invocation[0], 2U);
}

TEST(Reference, FindsRacesByTheScopesAndStorageClassesOfBarriers) {
  const std::string globals = "shared uint s[16]; layout(binding = 2, r32ui) coherent uniform uimage1D image;";
  const auto exchange = [&](const std::string& place, const std::string& barriers, uint32_t distance) {
    const std::string other = "(i ^ " + std::to_string(distance) + "u)";
    const std::string body =
        place == "image"
            ? "imageStore(image, int(i), uvec4(1));" + barriers + "uint x = imageLoad(image, int" + other + ").x;"
            : place + "[i] = 1u;" + barriers + "uint x = " + place + "[" + other + "];";
    return on_reference(body, 8, globals, {.subgroup_size = 4}).failed_as(Failure::Kind::Undefined);
  };
  EXPECT_TRUE(exchange("s", "", 1));
  EXPECT_FALSE(exchange("s", "barrier();", 4));
  EXPECT_TRUE(exchange("s", "memoryBarrierShared();", 1));
  EXPECT_FALSE(exchange("s", "subgroupBarrier();", 1));
  EXPECT_TRUE(exchange("s", "subgroupBarrier();", 4));
  EXPECT_TRUE(exchange("u", "barrier();", 1));
  EXPECT_FALSE(exchange("u", "memoryBarrierBuffer(); barrier();", 4));
  EXPECT_TRUE(exchange("u", "subgroupMemoryBarrierBuffer(); barrier();", 4));
  EXPECT_TRUE(exchange("image", "memoryBarrierBuffer(); barrier();", 1));
  EXPECT_FALSE(exchange("image", "memoryBarrierImage(); barrier();", 4));

  expect_undefined(
      on_reference("uint x = u[0]; subgroupBarrier(); if (i == 7u) u[0] = 9u;", 8, "", {.subgroup_size = 4}),
      "a data race");
  expect_undefined(on_reference("groupMemoryBarrier(); barrier(); u[0] += 1u;", 1, "", {.groups = {2, 1, 1}}),
                   "a data race");
  expect_undefined(on_reference("atomicAdd(u[0], 1u); if (i == 1u) u[1] = u[0];", 2), "a data race");
  expect_undefined(on_reference("if (i == 0u) barrier();", 2), "only some invocations");
  expect_undefined(on_reference("u[i] = s[i];", 2, globals), "an uninitialized value");
}

TEST(Reference, TakesAReleaseAndAnAcquireForOrder) {
  const auto last_group_reads = [](const std::string& fence) {
    return on_reference(
        "u[2u + gl_WorkGroupID.x] = 9u;" + fence + "if (atomicAdd(u[0], 1u) == 1u) {" + fence + "u[1] = u[2] + u[3]; }",
        1, "", {.groups = {2, 1, 1}});
  };
  EXPECT_EQ(certainty(last_group_reads("memoryBarrierBuffer();"), 0), ".?......");
  expect_undefined(last_group_reads(""), "a data race");
}

TEST(Reference, DecidesAtomicsOnlyWhereTheirOrderDoesNotMatter) {
  const Outcome outcome = on_reference(
      "atomicAdd(u[0], i); atomicExchange(u[1], i); atomicAdd(u[2], 1u); atomicMax(u[2], i);"
      "uint ticket = atomicAdd(u[3], 1u); if (i == 0u) { u[4] = ticket; u[5] = atomicAdd(u[6], 1u); }",
      4);
  EXPECT_EQ(certainty(outcome, 0), ".??.?...");
  EXPECT_EQ(testing::words_in(outcome)[0], 6U);
}

TEST(Reference, WantsNonUniformWhereDescriptorsDiffer) {
  const std::string globals = "layout(binding = 2) buffer A { uint v; } a[4];";
  expect_undefined(on_reference("u[i] = a[i].v;", 4, globals), "not decorated NonUniform");
  EXPECT_EQ(on_reference("u[i] = a[nonuniformEXT(i)].v + a[i / 4u].v;", 4, globals).reason(), "");
}

TEST(Reference, GivesFloatsTheRangesOfVulkan) {
  const Outcome outcome = on_reference(
      "f[0] = f[2] * f[3] + 0.5; f[1] = f[1] / f[2]; f[2] = sin(f[2]); f[4] = sin(f[4]);"
      "precise float sum = f[5] + 1e-9; f[5] = sum; f[6] = f[6] * 1e38; f[7] = floor(f[7] / 2.0);");
  ASSERT_EQ(certainty(outcome, 1), ".rr.?r?.");
  const std::vector<NumberRange>& ranges = outcome.memories[1].ranges;
  EXPECT_DOUBLE_EQ(ranges[0].high, 0.5 + 2.5 * 0x1p-24);
  EXPECT_DOUBLE_EQ(ranges[1].low, std::sin(2.0) - 0x1p-11);
  EXPECT_EQ(ranges[2].low, 5);
  EXPECT_EQ(ranges[2].high, std::nextafter(5.0F, 6.0F));
}

TEST(Reference, AllowsRegroupingFlushingAndRelaxedPrecision) {
  const auto allows = [](const std::string& body, double number) {
    const std::vector<NumberRange> ranges = on_reference(body).memories.at(1).ranges;
    return !ranges.empty() && ranges[0].low <= number && number <= ranges[0].high;
  };
  EXPECT_TRUE(allows("f[0] = (f[1] * 1e-9 + f[2]) - f[2];", 0));
  EXPECT_TRUE(allows("f[0] = (f[1] * 1e-9 + f[2]) - f[2];", 1e-9));
  EXPECT_TRUE(allows("f[0] = f[1] * 1e-20 * 1e-20;", 0));
  EXPECT_TRUE(allows("mediump float x = f[1]; f[0] = x + 0.0001;", 1));
  EXPECT_FALSE(allows("float x = f[1]; f[0] = x + 0.0001;", 1));
}

TEST(Reference, LetsARegroupedProductUnderflowOrOverflow) {
  const Outcome outcome = on_reference(
      "float big = f[1] * 1e30 + 1.0; float16_t small = float16_t(f[1] / 128.0);"
      "f[0] = big * 1e-25 * 1e-25; f[1] = big / 1e25 / 1e25; f[2] = small * 300.0hf * 300.0hf;"
      "f[3] = small * 30.0hf * 30.0hf; precise float ordered = float16_t(float(u[4]) / 512.0) * 300.0hf * 300.0hf; "
      "f[4] = "
      "ordered;"
      "f[5] = (float16_t(f[5] + 400.0) - 404.0hf) * 300.0hf;");
  ASSERT_EQ(certainty(outcome, 1), "rr?rr?..");
  EXPECT_EQ(outcome.memories[1].ranges[0].low, 0);
  EXPECT_EQ(outcome.memories[1].ranges[1].low, 0);
  EXPECT_GT(outcome.memories[1].ranges[2].low, 6.9);
}

TEST(Reference, RelaxesWhatIsStoredInRelaxedMembers) {
  const Outcome outcome =
      on_reference("a = 0.1; b = 0.1; c = 70000u; s = S(0.1, 0.1);", 1,
                   "struct S { float high; mediump float low; };"
                   "layout(binding = 2) buffer M { mediump float a; float b; mediump uint c; S s; };");
  EXPECT_EQ(certainty(outcome, 2), "r.?.r");
}

TEST(Reference, LetsAMoveFlushADenormalOrLoseAnInfinity) {
  const Outcome outcome = on_reference(
      "f[0] = uintBitsToFloat(u[1]); f[1] = uintBitsToFloat(u[1] * 0x7F800000u); f[2] = f[0]; f[3] = 0.0;");
  ASSERT_EQ(certainty(outcome, 1), "r?r.....");
  EXPECT_EQ(outcome.memories[1].ranges[0].low, 0);
  EXPECT_EQ(outcome.memories[1].after[0], 1);
}

TEST(Reference, NormalizesEveryVectorButZero) {
  EXPECT_EQ(certainty(on_reference("f[0] = normalize(vec2(f[1] * 1e-30)).x;"), 1), "?.......");
  expect_undefined(on_reference("f[0] = normalize(vec2(f[0])).x;"), "outside its domain");
}

TEST(Reference, LeavesUndecidedOnlyWhatDependsOnAnUndecidedBranchOrIndex) {
  const std::string tie = kTie;
  EXPECT_EQ(
      certainty(on_reference("uint x = 1u; if " + tie + " { u[i + 1u] = 9u; } else { x = 2u; } u[2] = x; u[3] = 9u;"),
                0),
      ".??.....");
  EXPECT_EQ(certainty(on_reference("u[0] = 9u; if " + tie + " return; u[1] = 9u;"), 0), ".?......");
  EXPECT_EQ(
      certainty(on_reference("u[0] = g(); u[1] = 9u;", 1, "uint g() { if " + tie + " return 1u; return 2u; }"), 0),
      "?.......");
  EXPECT_EQ(certainty(on_reference("uint n = 0u; for (; n < 3u; ++n) if " + tie + " break; u[0] = n; u[1] = 9u;"), 0),
            "?.......");
  EXPECT_EQ(certainty(on_reference("uint a[2] = {1u, 2u}, b = 3u; a[uint" + tie +
                                   "] = 0u; u[0] = a[0]; u[1] = a[1]; u[2] = b;"),
                      0),
            "??......");
  EXPECT_EQ(certainty(on_reference("if (i == 1u || " + tie + ") u[i] = subgroupAdd(1u);", 2), 0), "??......");
  EXPECT_EQ(certainty(on_reference("if (f[1] / f[3] < 0.5) u[0] = 9u;"), 0), "........");
  EXPECT_NE(on_reference("if " + tie + " barrier(); u[0] = 1u;").indecision, "");
}

// A device that rounds the other way, or assumes that there is no NaN, would overwrite a neighbour.
TEST(Reference, AStoreThatMayBeOutOfBoundsLeavesNothingDecided) {
  const auto after_store_at = [](const std::string& index) {
    return certainty(on_reference("uint a[2] = {1u, 2u}, b = 3u; a[" + index + "] = 0u; u[0] = b;"), 0);
  };
  const std::string tie = kTie;
  EXPECT_EQ(after_store_at(tie + " ? 2 : 0"), "????????");
  EXPECT_EQ(after_store_at("int(clamp(uintBitsToFloat(~u[0]), 0.0, 1.0))"), "????????");
  for (const std::string& bounded : {"(" + tie + " ? 2 : 0) & 1", "clamp(" + tie + " ? 2 : 0, 0, 1)",
                                     "min(" + tie + " ? 2u : 0u, 1u)", "(" + tie + " ? 2u : 0u) % 2u"})
    EXPECT_EQ(after_store_at(bounded), "........") << bounded;
  const auto after_branch_to = [&](const std::string& index) {
    return certainty(on_reference("uint a[2] = {1u, 2u}, b = 3u; if " + tie + " a[" + index + "] = 0u; u[0] = b;"), 0);
  };
  EXPECT_EQ(after_branch_to("u[2]"), "????????");
  EXPECT_EQ(after_branch_to("u[2] & 1u"), "........");
  EXPECT_EQ(after_branch_to("i + 1u"), "........");
  EXPECT_EQ(certainty(on_reference("f[atomicAdd(u[0], 1u)] = 0.0;", 4), 0), "........");
}

TEST(Reference, TakesEitherNeighbourInANormalizedFormat) {
  const Outcome outcome = on_reference("imageStore(image, 0, vec4(0.755, 1.0, 0.0, 2.0));", 1,
                                       "layout(binding = 2, rgba8) uniform image1D image;");
  const std::vector<NumberRange>& ranges = outcome.memories.at(2).ranges;
  ASSERT_EQ(ranges.size(), 1U);
  EXPECT_EQ(nearest_bits(ranges[0].low, ranges[0].field), 192U);
  EXPECT_EQ(nearest_bits(ranges[0].high, ranges[0].field), 193U);
}

ir::Module scalar_image_write(const std::string& format) {
  return testing::assembled(R"(OpCapability Shader
    OpCapability StorageImageWriteWithoutFormat
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %image DescriptorSet 0
    OpDecorate %image Binding 0
    %void = OpTypeVoid  %fn = OpTypeFunction %void  %uint = OpTypeInt 32 0  %float = OpTypeFloat 32
    %v2 = OpTypeVector %uint 2  %xy = OpConstantNull %v2  %one = OpConstant %float 1
    %Image = OpTypeImage %float 2D 0 0 0 2 )" +
                            format + R"(
    %pointer = OpTypePointer UniformConstant %Image  %image = OpVariable %pointer UniformConstant
    %main = OpFunction %void None %fn  %entry = OpLabel
    %loaded = OpLoad %Image %image
    OpImageWrite %loaded %xy %one
    OpReturn
    OpFunctionEnd)");
}

TEST(Reference, KeepsTheRulesOnImages) {
  EXPECT_EQ(testing::interpreted(scalar_image_write("Unknown")).memories.at(0).image->format.name,
            spv::ImageFormat::R32f);
  expect_undefined(testing::interpreted(scalar_image_write("Rgba8")), "a texel of 1 components");
  const std::string globals =
      "layout(binding = 2, rgba8ui) uniform uimage1D image; layout(binding = 3) uniform sampler2D picture;";
  expect_undefined(on_reference("f[0] = textureGatherOffset(picture, vec2(0), ivec2(u[5] * 8u)).x;", 1, globals),
                   "beyond the limits");
  expect_undefined(on_reference("imageStore(image, 0, uvec4(256));", 1, globals), "does not fit");
  expect_undefined(on_reference("f[0] = texelFetch(picture, ivec2(0), 1).x;", 1, globals), "out of bounds");
}

TEST(Reference, FollowsLayoutsAndSpecializationLikeADevice) {
  SKIP_WITHOUT_DEVICE();
  const ir::Module module = testing::compiled(kExtensions + std::string(R"(
    layout(local_size_x_id = 0) in;
    layout(constant_id = 1) const int count = 2;
    layout(binding = 0, std140) uniform In { layout(row_major) mat3x2 rows[2]; mat2 columns; };
    layout(binding = 1, std430, row_major) buffer Out { uint head[count * 2]; mat3x2 m[4]; vec2 v[4]; };
    layout(binding = 1) buffer Bytes { uint8_t bytes[]; };
    layout(push_constant) uniform Push { float scale; };
    void main() {
      uint i = gl_GlobalInvocationID.x;
      m[i] = rows[i & 1u] * scale;
      m[i][i % 3u].y = columns[1][i & 1u];
      v[i] = rows[1][2] + float(bytes[i * 32u + 29u]);
      head[i] += uint(count + head.length());
    })"));
  const Inputs inputs{.seed = 3, .groups = {2, 1, 1}, .spec = {{0, "2"}}};
  EXPECT_EQ(digest(testing::interpreted(module, inputs)), testing::digest_of(module, inputs));
}

TEST(Reference, FollowsDescriptorsThatOverlap) {
  const std::string globals = "layout(binding = 2) coherent buffer Tail { uint tail[]; };";
  const Inputs inputs{.buffers = {{{0, 2}, testing::bytes_of({6, 7, 8})}},
                      .windows = {{{0, 0}, {1, 0}}, {{0, 2}, {1, 24}}}};
  const Outcome outcome = on_reference("tail[1] = tail[2] + 1u;", 1, globals, inputs);
  EXPECT_EQ(testing::words_in(outcome), (DataWords{0, 1, 2, 3, 4, 5, 6, 9}));
  EXPECT_EQ(testing::words_in(outcome, 2), (DataWords{6, 9, 8}));
  expect_undefined(on_reference("if (i == 0u) tail[0] = 1u; else u[0] = u[6];", 2, globals, inputs), "a data race");
}

TEST(Reference, KeepsTheSamplesOfATexelApart) {
  const std::string globals = "layout(binding = 2, r32ui) uniform uimage2DMS image;";
  const Inputs inputs{
      .images = {{{0, 2}, {.format = texel_format("R32_UINT").value(), .extent = {2, 2, 1}, .samples = 4}}}};
  const std::string stores = "for (int s = 0; s < 3; ++s) imageStore(image, ivec2(1), s, uvec4(s + 10));";
  EXPECT_EQ(testing::words_in(on_reference(stores + "u[0] = imageLoad(image, ivec2(1), 1).x + imageSamples(image);", 1,
                                           globals, inputs))[0],
            15U);
  expect_undefined(on_reference(stores + "u[0] = imageLoad(image, ivec2(1), 3).x;", 1, globals, inputs),
                   "uninitialized");
}

TEST(Reference, CanEndureUndefinedBehaviourAndThenDecidesLess) {
  const std::string body = "uint x; u[0] = 9u; if (i == 0u) { u[1] = x; u[2] = u[8u + i]; u[9u + i] = 1u; u[3] = 9u; }";
  expect_undefined(on_reference(body, 2), "a data race");
  EXPECT_EQ(certainty(on_reference(body, 2, "", {.endures_undefined = true}), 0), "???.....");
}

TEST(Reference, FollowsVariablePointers) {
  const ir::Module module = testing::assembled(R"(OpCapability Shader
    OpCapability VariablePointers
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %data DescriptorSet 0  OpDecorate %data Binding 0  OpDecorate %Block Block
    OpMemberDecorate %Block 0 Offset 0  OpDecorate %array ArrayStride 4  OpDecorate %word ArrayStride 4
    %void = OpTypeVoid  %fn = OpTypeFunction %void  %uint = OpTypeInt 32 0  %bool = OpTypeBool
    %c0 = OpConstant %uint 0  %c1 = OpConstant %uint 1  %c9 = OpConstant %uint 9
    %array = OpTypeRuntimeArray %uint  %Block = OpTypeStruct %array  %block = OpTypePointer StorageBuffer %Block
    %word = OpTypePointer StorageBuffer %uint  %null = OpConstantNull %word  %data = OpVariable %block StorageBuffer
    %main = OpFunction %void None %fn  %entry = OpLabel
    %first = OpAccessChain %word %data %c0 %c0
    %step = OpLoad %uint %first
    %moved = OpPtrAccessChain %word %first %step
    %stays = OpIEqual %bool %step %c0
    %chosen = OpSelect %word %stays %null %moved
    OpStore %chosen %c9
    OpReturn
    OpFunctionEnd)");
  const auto stepping = [&](uint32_t step) {
    return testing::interpreted(module, {.buffers = {{{0, 0}, testing::bytes_of({step, 0, 0})}}});
  };
  EXPECT_EQ(testing::words_in(stepping(2)), (DataWords{2, 0, 9}));
  expect_undefined(stepping(0), "a null pointer");
  expect_undefined(stepping(3), "beyond the end");
}

TEST(Reference, SubtractsPointersOnlyWithinOneArray) {
  const auto difference = [](const std::string& first, const std::string& second) {
    const ir::Module module = testing::assembled(R"(OpCapability Shader
      OpCapability VariablePointers
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main" %data
      OpExecutionMode %main LocalSize 1 1 1
      OpDecorate %data DescriptorSet 0  OpDecorate %data Binding 0  OpDecorate %Block Block
      OpMemberDecorate %Block 0 Offset 0  OpMemberDecorate %Block 1 Offset 32  OpMemberDecorate %Block 2 Offset 48
      OpDecorate %wide ArrayStride 8  OpDecorate %tight ArrayStride 4  OpDecorate %word ArrayStride 8
      %void = OpTypeVoid  %fn = OpTypeFunction %void  %uint = OpTypeInt 32 0  %vector = OpTypeVector %uint 4
      %c0 = OpConstant %uint 0  %c1 = OpConstant %uint 1  %c2 = OpConstant %uint 2  %c4 = OpConstant %uint 4
      %wide = OpTypeArray %uint %c4  %tight = OpTypeArray %uint %c4  %Block = OpTypeStruct %wide %vector %tight
      %block = OpTypePointer StorageBuffer %Block  %word = OpTypePointer StorageBuffer %uint
      %data = OpVariable %block StorageBuffer
      %main = OpFunction %void None %fn  %entry = OpLabel
      %out = OpAccessChain %word %data %c0 %c0
      %a = OpAccessChain %word %data )" + first + " %b = OpAccessChain %word %data " +
                                                     second + R"(
      %difference = OpPtrDiff %uint %a %b
      OpStore %out %difference
      OpReturn
      OpFunctionEnd)",
                                                 ir::spirv_version(1, 4));
    return testing::interpreted(module, {});
  };
  EXPECT_EQ(testing::words_in(difference("%c0 %c2", "%c0 %c0")).front(), 2U);
  expect_undefined(difference("%c1 %c2", "%c1 %c0"), "OpPtrDiff");
  expect_undefined(difference("%c2 %c2", "%c2 %c0"), "OpPtrDiff");
  expect_undefined(difference("%c2 %c0", "%c0 %c0"), "OpPtrDiff");
}

TEST(Reference, RunsSubgroupsOfTheSizeThatIsAsked) {
  const std::string body = "if (i != 1u) u[i] = subgroupInclusiveAdd(i);";
  EXPECT_EQ(testing::words_in(on_reference(body, 6, "", {.subgroup_size = 4})), (DataWords{0, 1, 2, 5, 4, 9, 6, 7}));
  EXPECT_EQ(testing::words_in(on_reference(body, 6, "", {.subgroup_size = 128})), (DataWords{0, 1, 2, 5, 9, 14, 6, 7}));
}

TEST(Reference, NamesWhatItLacks) {
  const Outcome outcome = testing::interpreted(testing::compiled(R"(#version 450
    #extension GL_ARB_shader_clock : require
    layout(binding = 0) buffer U { uvec2 u; };
    void main() { u = clock2x32ARB(); })"));
  EXPECT_TRUE(outcome.failed_as(Failure::Kind::Unsupported));
  EXPECT_NE(outcome.reason().find("OpReadClockKHR"), std::string::npos) << outcome.reason();
}

TEST(Reference, EndsAnEndlessLoopAtTheTimeoutOrWhenCancelled) {
  const Outcome outcome = on_reference("while (u[0] == 0u) {}", 1, "", {.timeout = std::chrono::milliseconds(20)});
  EXPECT_TRUE(outcome.failed_as(Failure::Kind::Lost));
  EXPECT_TRUE(outcome.timed_out);
  // A few instructions can be much work. This one would end after 1,000 rounds.
  EXPECT_TRUE(on_reference("uint a[50000], b[50000]; while (++u[0] < 1000u) b = a;", 1, "",
                           {.timeout = std::chrono::milliseconds(20)})
                  .timed_out);
  std::stop_source source;
  source.request_stop();
  const Job endless{{{ir::serialize(testing::compiled("#version 450\nvoid main() { while (true) {} }"))}}};
  EXPECT_EQ(reference::open_reference()->run(endless, source.get_token())->reason(), "the run was cancelled");
}

Outcome drawn_by_reference(const std::string& body) {
  return testing::interpreted(
      testing::compiled("#version 450\n#extension GL_EXT_demote_to_helper_invocation : require\n"
                        "layout(location = 0) out float colour;\nvoid main() { vec2 at = gl_FragCoord.xy;" +
                            body + "}",
                        "frag"),
      {.size = {3, 3}});
}

TEST(Reference, RunsHelpersForDerivatives) {
  const Outcome outcome = drawn_by_reference("if (at.x > 1.0 && at.x < 2.0) demote; colour = dFdx(at.x * at.x);");
  ASSERT_EQ(outcome.reason(), "");
  std::array<float, 9> top_row = {};
  std::memcpy(top_row.data(), outcome.memories.back().after.data(), sizeof top_row);
  EXPECT_EQ(top_row[0], 2);
  EXPECT_LT(top_row[4], -1000);
  EXPECT_EQ(top_row[8], 6);
}

TEST(Reference, FindsUndefinedBehaviourOfFragments) {
  expect_undefined(drawn_by_reference("colour = 0.0; if (at.x > 1.0) colour = dFdy(at.y);"),
                   "a derivative in divergent control flow");
  expect_undefined(drawn_by_reference("if (at.x < 1.0) discard; colour = dFdx(at.y);"),
                   "a derivative in divergent control flow");
  expect_undefined(drawn_by_reference("if (at != vec2(1.5, 2.5)) colour = 1.0;"), "pixel (1, 2)");
}

}  // namespace
}  // namespace spvshrink::exec
