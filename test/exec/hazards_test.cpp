#include <gtest/gtest.h>

#include <random>
#include <set>

#include "exec/definedness/guard.h"
#include "testing/named_module.h"
#include "testing/shaders.h"

namespace spvshrink::definedness {
namespace {

using Hazards = std::set<Hazard>;

const Launch kOneGroup{.runtime_array_bytes = 16384};

ir::Module shader_with(const std::string& body, unsigned invocations = 1, const std::string& globals = "") {
  return testing::compiled("#version 450\nlayout(local_size_x = " + std::to_string(invocations) +
                           ") in;\n"
                           "layout(binding = 0) buffer Data { uint data[]; };\n"
                           "layout(binding = 1) uniform Given { uint n; uint m; int k; float x; };\n"
                           "shared uint tile[8];\n#define id gl_LocalInvocationIndex\n" +
                           globals + "\nvoid main() {\n" + body + "\n}\n");
}

Hazards hazards_in(const ir::Module& module, const Launch& launch = kOneGroup, Detail detail = Detail::EachInvocation) {
  const ir::Context context(module);
  const Report report = find_hazards(context, context.entry_points().front(), launch, detail);
  EXPECT_TRUE(report.complete);
  Hazards hazards;
  for (const Finding& finding : report.findings) hazards.insert(finding.hazard);
  return hazards;
}

// Two shaders that differ a little: the first is sound, and the second has the hazard.
struct Pair {
  const char* sound;
  const char* faulty;
  Hazard hazard;
  unsigned invocations = 1;
  const char* globals = "";
};

// clang-format off
const Pair kPairs[] = {
    {"data[n & 4095u] = 1u;", "data[n & 4096u] = 1u;", Hazard::OutOfBounds},
    {"if (n < 4096u) data[n] = 1u;", "if (n < 4096u) data[m] = 1u;", Hazard::OutOfBounds},
    {"if (k < 0 || k > 9) return; data[k] = 1u;", "if (k > 9) return; data[k] = 1u;", Hazard::OutOfBounds},
    {"if (k >= 0 && m > 1u && k < 9) data[k] = 1u;", "if (k >= 0 && m > 1u || k < 9) data[k] = 1u;", Hazard::OutOfBounds},
    {"if (data[0] < 9u) data[data[0]] = 1u;", "if (data[0] < 9u) { data[n & 1u] = m; data[data[0]] = 1u; }", Hazard::OutOfBounds},
    {"data[min(n, data.length() - 1)] = 1u;", "data[min(n, data.length())] = 1u;", Hazard::OutOfBounds},
    {"uvec4 v = uvec4(m); data[0] = v[n % 4u];", "uvec4 v = uvec4(m); data[0] = v[n % 5u];", Hazard::OutOfBounds},
    {"switch (n & 3u) { case 0u: case 1u: case 2u: case 3u: break; default: data[m] = 1u; }",
     "switch (n & 3u) { case 0u: case 1u: case 2u: break; default: data[m] = 1u; }", Hazard::OutOfBounds},
    {"uint i = 0u; for (; i < 7u; ++i) if (data[i] == n) break; tile[i] = 1u;",
     "uint i = 0u; for (; i < 8u; ++i) if (data[i] == n) break; tile[i] = 1u;", Hazard::OutOfBounds},
    {"for (uint i = 0u; i < (n & 4095u); ++i) data[i + 1u] = 1u;", "for (uint i = 0u; i < (n & 4095u); ++i) data[i + 2u] = 1u;", Hazard::OutOfBounds},
    {"uint a = 0u, b = 0u; for (uint i = 0u; i < (n & 1023u); ++i) { data[b] = a; a = b; b = i; }",
     "uint a = 0u, b = 0u; for (uint i = 0u; i < (n & 1023u); ++i) { data[a] = 1u; a = b; if (i > 900u) b = m; }", Hazard::OutOfBounds},
    {"put(n & 7u); put(3u);", "put(3u); put(n & 15u);", Hazard::OutOfBounds, 1, "void put(uint i) { tile[i] = 1u; }"},

    {"uint p[16]; for (int i = 0; i < 16; ++i) p[i] = m; data[0] = p[n & 15u];",
     "uint p[16]; for (int i = 1; i < 16; ++i) p[i] = m; data[0] = p[n & 15u];", Hazard::Uninitialized},
    {"uint v; if (n > 1u) v = 1u; else v = 2u; m > 0u ? v++ : 0u;", "uint v; if (n > 1u) v = 1u; m > 0u ? v++ : 0u;", Hazard::Uninitialized},
    {"uint p[2]; p[1] = 1u; data[0] = p[1];", "uint p[2]; p[n & 1u] = 1u; data[0] = p[1];", Hazard::Uninitialized},
    {"uint v; set(v, true); data[0] = v;", "uint v; set(v, n > 0u); data[0] = v;", Hazard::Uninitialized, 1, "void set(out uint v, bool b) { if (b) v = 1u; }"},
    {"tile[id] = m; barrier(); data[id] = tile[n & 7u];", "if (id < 7u) tile[id] = m; barrier(); data[id] = tile[n & 7u];", Hazard::Uninitialized, 8},

    {"data[0] = m / (n | 1u);", "data[0] = m / (n ^ 1u);", Hazard::DivisionByZero},
    {"if (n != 0u) data[0] = m % n;", "if (n != 1u) data[0] = m % n;", Hazard::DivisionByZero},
    {"data[0] = floatBitsToUint(1.0 / (x * x + 1.0));", "data[0] = floatBitsToUint(1.0 / (x + 1.0));", Hazard::DivisionByZero},
    {"data[0] = m << (n & 31u);", "data[0] = m << (n & 63u);", Hazard::OversizedShift},
    {"data[0] = uint(clamp(x, 0.0, 1.0) * 255.0);", "data[0] = uint(clamp(x, -1.0, 1.0) * 255.0);", Hazard::OutsideDomain},
    {"data[0] = m / uint(findMSB(n & 0u | 2u));", "data[0] = m / uint(findMSB(n & 0u | 1u));", Hazard::DivisionByZero},
    {"data[0] = v.x;", "data[0] = v.y;", Hazard::Undef, 1, "layout(constant_id = 1) const uint d = 0u; const uvec2 v = 6u / (uvec2(1u, 0u) + uvec2(d, d));"},

    {"for (uint i = 0u; i < (n & 3u) + 1u; ++i) data[0]++;", "for (uint i = 0u; i < (n & 3u) + 1u; i += m & 1u) data[0]++;", Hazard::EndlessLoop},
    {"for (uint s = n; s > 0u; s >>= 1) data[0]++;", "for (uint s = n; s > 0u; s <<= m & 1u) data[0]++;", Hazard::EndlessLoop},
    {"for (int i = k & 8191; i >= 0; --i) data[0]++;", "for (uint i = n & 8191u; i >= 0u; --i) data[0]++;", Hazard::EndlessLoop},
    {"for (uint i = 0u; i < 60000u; ++i) data[0]++;", "for (uint i = 0u; i < n; ++i) data[0]++;", Hazard::EndlessLoop},
    {"for (uint i = 0u; i < 9000u; ++i) if (data[0] > n) continue;", "for (uint i = 0u; i < 9000u; ++i) if (data[0] > n) --i;", Hazard::EndlessLoop},

    {"data[id * 64u + (n & 63u)] = id;", "data[id * 32u + (n & 63u)] = id;", Hazard::Race, 64},
    {"if (id == 0u) data[0] = 1u;", "data[0] = 1u;", Hazard::Race, 64},
    {"data[id] = data[id + 8u];", "data[id] = data[id + 7u];", Hazard::Race, 8},
    {"atomicAdd(data[0], id);", "data[1u + id] = atomicAdd(data[0], id);", Hazard::Race, 8},
    {"tile[id] = data[id]; barrier(); for (uint s = 4u; s > 0u; s >>= 1) { if (id < s) tile[id] += tile[id + s]; barrier(); } data[id] = tile[0];",
     "tile[id] = data[id]; barrier(); for (uint s = 4u; s > 0u; s >>= 1) { if (id < s) tile[id] += tile[id + s]; } barrier(); data[id] = tile[0];", Hazard::Race, 8},
    {"c[id] = m; memoryBarrierBuffer(); barrier(); data[id] = c[7u - id];", "c[id] = m; barrier(); data[id] = c[7u - id];", Hazard::Race, 8,
     "layout(binding = 2) coherent buffer C { uint c[]; };"},
    {"if (id == 0u) c[0] = m; memoryBarrierBuffer(); barrier(); data[id] = c[0];",
     "memoryBarrierBuffer(); if (id == 0u) c[0] = m; barrier(); data[id] = c[0];", Hazard::Race, 8, "layout(binding = 2) coherent buffer C { uint c[]; };"},
    {"if (id == 0u) c[0] = m; memoryBarrierBuffer(); barrier(); data[id] = c[0];",
     "if (id == 0u) c[0] = m; else memoryBarrierBuffer(); barrier(); data[id] = c[0];", Hazard::Race, 8, "layout(binding = 2) coherent buffer C { uint c[]; };"},
    {"uint v = c[7u - id]; memoryBarrierBuffer(); barrier(); c[id] = v;",
     "memoryBarrierBuffer(); uint v = c[7u - id]; barrier(); c[id] = v;", Hazard::Race, 8, "layout(binding = 2) coherent buffer C { uint c[]; };"},
    {"c[id] = m; memoryBarrierBuffer(); barrier(); data[id] = c[7u - id];", "data[id] = m; memoryBarrierBuffer(); barrier(); c[id] = data[7u - id];", Hazard::Race, 8,
     "layout(binding = 2) coherent buffer C { uint c[]; };"},

    {"tile[0] = data[0] + same[0];", "data[0] = 1u; tile[0] = same[0];", Hazard::MissingAliased, 1, "layout(binding = 0) buffer Same { uint same[]; };"},
    {"data[id] = p[n & 1u];", "data[id] = p[id & 1u];", Hazard::DivergentIndex, 2, "layout(push_constant) uniform P { uint p[2]; };"},
    {"[[unroll]] for (int i = 0; i < 4; ++i) data[i] = m;", "[[dependency_infinite]] for (int i = 0; i < 4; ++i) data[i] = m;", Hazard::BrokenPromise, 1,
     "#extension GL_EXT_control_flow_attributes : require"},

    {"if (gl_SubgroupSize > 4u) barrier();", "barrier(); if (gl_SubgroupInvocationID > 3u) barrier();", Hazard::DivergentBarrier, 8, "#extension GL_KHR_shader_subgroup_basic : require"},
    {"if (n > 3u) barrier();", "if (id > 3u) barrier();", Hazard::DivergentBarrier, 8},
    {"if (data[0] > 3u) return; barrier();", "if (data[id] > 3u) return; barrier();", Hazard::DivergentBarrier, 8},
};
// clang-format on

TEST(Hazards, TellsSoundShadersFromFaultyOnes) {
  for (const Pair& pair : kPairs) {
    EXPECT_EQ(hazards_in(shader_with(pair.sound, pair.invocations, pair.globals)), Hazards()) << pair.sound;
    const ir::Module faulty = shader_with(pair.faulty, pair.invocations, pair.globals);
    EXPECT_TRUE(hazards_in(faulty).contains(pair.hazard)) << pair.faulty;
    EXPECT_TRUE(hazards_in(faulty, kOneGroup, Detail::AllAtOnce).contains(pair.hazard)) << pair.faulty;
  }
}

// clang-format off
// An expression that is defined for every x, one that is not, and why. `unit` lies between 0 and 1.
const Pair kRealPairs[] = {
    {"sqrt(abs(x))", "sqrt(x)", Hazard::OutsideDomain},
    {"sqrt(x * x)", "sqrt(x * unit)", Hazard::OutsideDomain},
    {"sqrt(length(vec2(x, 1.0)))", "sqrt(dot(vec2(x), vec2(unit)))", Hazard::OutsideDomain},
    {"sqrt(sin(unit) + 1.1)", "sqrt(sin(unit) + 1.0)", Hazard::OutsideDomain},
    {"float(data[int(sin(unit * 3.0) * 1.5 + 2.0)])", "float(data[int(sin(unit * 3.2) * 1.5 + 2.0) & 7])", Hazard::OutsideDomain},
    {"sqrt(cos(unit) + 2.0)", "sqrt(cos(x) + 2.0)", Hazard::OutsideDomain},
    {"sqrt(exp(unit))", "sqrt(exp(x))", Hazard::OutsideDomain},
    {"sqrt(pow(unit + 1.0, 2.0))", "sqrt(pow(unit, 2.0))", Hazard::OutsideDomain},
    {"sqrt((unit + 1.0) / 3.0)", "sqrt(unit / 3.0)", Hazard::OutsideDomain},
    {"asin(0.5 / (unit * 1e30 + 1.0))", "asin(0.5 / (abs(x) + 1.0))", Hazard::OutsideDomain},
    {"asin(smoothstep(0.0, 1.0, x) * 0.5)", "asin(smoothstep(0.0, 1.0, x))", Hazard::OutsideDomain},
    {"log((clamp(x, 9.0, 9.0) - 9.0) + 1.0)", "log((clamp(x, 1e8, 1e8) - 1e8) + 1.0)", Hazard::OutsideDomain},
    {"sqrt(unit * unit)", "sqrt((unit -= x, unit * unit))", Hazard::OutsideDomain},
    {"log(clamp(x, 1e9, 1e10) * 1e-10 * 1e-10)", "log(clamp(x, 1e29, 1e30) * 1e-30 * 1e-30)", Hazard::OutsideDomain},
    {"sqrt(floor(unit))", "sqrt(floor(unit - 0.5))", Hazard::OutsideDomain},
    {"inversesqrt(exp(x) + 1.0)", "inversesqrt(exp(x))", Hazard::OutsideDomain},
    {"log(max(x, 1e-30))", "log(max(x, 1e-40))", Hazard::OutsideDomain},
    {"log2((unit + 1e-10) * 1e-10)", "log2((unit + 1e-20) * 1e-20)", Hazard::OutsideDomain},
    {"log(1e30 / (unit + 1e30))", "log(1e38 / (unit + 1e38))", Hazard::OutsideDomain},
    {"pow(unit, 2.0)", "pow(unit, unit)", Hazard::OutsideDomain},
    {"pow(unit + 1.0, x)", "pow(unit - 1.0, 2.0)", Hazard::OutsideDomain},
    {"asin(-unit)", "acos(unit * 1.1)", Hazard::OutsideDomain},
    {"atanh(unit * 0.5)", "atanh(unit)", Hazard::OutsideDomain},
    {"acosh(max(x, 1.0))", "acosh(unit)", Hazard::OutsideDomain},
    {"atan(x, unit + 1.0)", "atan(x, unit)", Hazard::OutsideDomain},
    {"smoothstep(unit, 2.0, x)", "smoothstep(unit, 1.0, x)", Hazard::OutsideDomain},
    {"clamp(x, unit, 1.0)", "clamp(x, unit, 0.5)", Hazard::OutsideDomain},
    {"float(int(unit * 2e9))", "float(int(unit * 3e9))", Hazard::OutsideDomain},
    {"float(uint(unit - 0.5))", "float(uint(unit - 1.0))", Hazard::OutsideDomain},
    {"float(uint(float(n >> 1)))", "float(uint(float(n)))", Hazard::OutsideDomain},
    {"ldexp(unit, k & 63)", "ldexp(unit, k & 255)", Hazard::OutsideDomain},
    {"ldexp(x, -(k & 7))", "ldexp(x, k & 7)", Hazard::OutsideDomain},
    {"transpose(mat2(x))[0][0]", "inverse(mat2(x))[0][0]", Hazard::OutsideDomain},
    {"mod(x, fract(x) + 1.0)", "mod(x, fract(x))", Hazard::DivisionByZero},
    {"x / float(n | 1u)", "x / float(k | 1)", Hazard::DivisionByZero},
    {"normalize(vec2(x, 1e-10)).x", "normalize(vec2(x, 1e-30)).x", Hazard::DivisionByZero},
    {"float(data[int(unit * 4095.0)])", "float(data[int(unit * 4096.0)])", Hazard::OutOfBounds},
};

const Pair kImagePairs[] = {
    {"imageStore(pixels, ivec2(n & 7u, m & 3u), vec4(x));", "imageStore(pixels, ivec2(m & 3u, n & 7u), vec4(x));", Hazard::OutOfBounds},
    {"data[0] = imageLoad(counts, ivec2(k & 7, 0)).x;", "data[0] = imageLoad(counts, ivec2(k % 8, 0)).x;", Hazard::OutOfBounds},
    {"data[0] = texelFetch(map, ivec2(7, 3), 0).x;", "data[0] = texelFetch(map, ivec2(7, 3), 1).x;", Hazard::OutOfBounds},
    {"data[0] = textureLod(map, vec2(x), x).x;", "data[0] = texelFetchOffset(map, ivec2(7, 3), 0, ivec2(1)).x;", Hazard::OutOfBounds},
    {"data[0] = textureSize(map, 0).x;", "data[0] = textureSize(map, k).x;", Hazard::OutOfBounds},
    {"uvec4 v; sparseImageLoadARB(counts, ivec2(7, 3), v);", "uvec4 v; sparseImageLoadARB(counts, ivec2(8, 3), v);", Hazard::OutOfBounds},
    {"uvec4 v; sparseTexelFetchARB(map, ivec2(7, 3), 0, v);", "uvec4 v; sparseTexelFetchARB(map, ivec2(7, 4), 0, v);", Hazard::OutOfBounds},
    {"imageAtomicAdd(counts, ivec2(7, 3), 1u);", "imageAtomicAdd(counts, ivec2(7, 4), 1u);", Hazard::OutOfBounds},
    {"float v = x; imageStore(pixels, ivec2(0), vec4(v));", "float v; imageStore(pixels, ivec2(0), vec4(v));", Hazard::Undef},
    {"imageStore(pixels, ivec2(id, 0), vec4(x));", "imageStore(pixels, ivec2(id / 2u, 0), vec4(x));", Hazard::Race, 8},
    {"imageStore(counts, ivec2(id, 0), imageLoad(counts, ivec2(id, 1)));", "imageStore(counts, ivec2(id, 0), imageLoad(counts, ivec2(7u - id, 0)));", Hazard::Race, 8},
    {"imageStore(bytes, ivec2(0), ivec4(k & 127, -128, 0, 0));", "imageStore(bytes, ivec2(0), ivec4(k & 128, -128, 0, 0));", Hazard::OutsideDomain},
    {"imageStore(tens, ivec2(0), uvec4(uvec3(n & 1023u), 3));", "imageStore(tens, ivec2(0), uvec4(n & 1023u));", Hazard::OutsideDomain},
    {"data[0] = textureGatherOffset(map, vec2(x), ivec2(k & 7, -8)).x;", "data[0] = textureGatherOffset(map, vec2(x), ivec2(k & 8, -8)).x;", Hazard::OutsideDomain},
    {"data[0] = textureGatherOffsets(map, vec2(x), ivec2[](ivec2(0), ivec2(1), ivec2(2), ivec2(-8))).x;",
     "data[0] = textureGatherOffsets(map, vec2(x), ivec2[](ivec2(0), ivec2(1), ivec2(2), ivec2(-9))).x;", Hazard::OutsideDomain},
    {"imageAtomicMax(counts, ivec2(0), id);", "imageAtomicExchange(counts, ivec2(0), id);", Hazard::Race, 8},
    {"imageStore(counts, ivec2(id, 0), uvec4(m)); memoryBarrierImage(); barrier(); data[id] = imageLoad(counts, ivec2(0)).x;",
     "imageStore(counts, ivec2(id, 0), uvec4(m)); memoryBarrierBuffer(); barrier(); data[id] = imageLoad(counts, ivec2(0)).x;", Hazard::Race, 8},
};
// clang-format on

TEST(Hazards, KnowsTheDomainsOfRealFunctions) {
  const auto hazards_of = [](const std::string& expression) {
    return hazards_in(shader_with("float unit = clamp(x, 0.0, 1.0); data[0] = floatBitsToUint(" + expression + ");"));
  };
  for (const Pair& pair : kRealPairs) {
    EXPECT_EQ(hazards_of(pair.sound), Hazards()) << pair.sound;
    EXPECT_EQ(hazards_of(pair.faulty), Hazards{pair.hazard}) << pair.faulty;
  }
}

TEST(Hazards, HalvesOverflowAndUnderflowSooner) {
  const auto hazards_of = [](const std::string& expression) {
    return hazards_in(shader_with("float unit = clamp(x, 0.0, 1.0); data[0] = uint(" + expression + ");", 1,
                                  "#extension GL_EXT_shader_explicit_arithmetic_types : require"));
  };
  EXPECT_EQ(hazards_of("float16_t(unit * 6e4)"), Hazards());
  EXPECT_EQ(hazards_of("float16_t(unit * 7e4)"), Hazards{Hazard::OutsideDomain});
  EXPECT_EQ(hazards_of("1.0hf / float16_t(unit + 1e-4)"), Hazards());
  EXPECT_TRUE(hazards_of("1.0hf / float16_t(unit + 1e-5)").contains(Hazard::DivisionByZero));
}

const Launch kWithImages{.runtime_array_bytes = 16384, .image_size = [](Binding, const ir::Instruction&) {
                           return std::array{8U, 4U, 1U};
                         }};

ir::Module image_shader(const std::string& body, unsigned invocations = 1) {
  return shader_with(body, invocations,
                     "#extension GL_ARB_sparse_texture2 : require\n"
                     "layout(binding = 2, rgba8) uniform image2D pixels;\n"
                     "layout(binding = 3, r32ui) coherent uniform uimage2D counts;\n"
                     "layout(binding = 4) uniform usampler2D map;\n"
                     "layout(binding = 5, rgba8i) uniform iimage2D bytes;\n"
                     "layout(binding = 6, rgb10_a2ui) uniform uimage2D tens;\n");
}

TEST(Hazards, FollowsTexels) {
  for (const Pair& pair : kImagePairs) {
    EXPECT_EQ(hazards_in(image_shader(pair.sound, pair.invocations), kWithImages), Hazards()) << pair.sound;
    EXPECT_TRUE(hazards_in(image_shader(pair.faulty, pair.invocations), kWithImages).contains(pair.hazard))
        << pair.faulty;
  }
  EXPECT_EQ(hazards_in(image_shader(kImagePairs[0].sound)), Hazards{Hazard::OutOfBounds}) << "of an unknown size";
}

TEST(Hazards, AWriteMustFillItsTexel) {
  const auto with_scalar_texel = [](const std::string& body) {
    ir::Module module = image_shader(body);
    const ir::Context context(module);
    for (ir::Instruction& write : module.instructions)
      if (write.is(ir::Op::OpImageWrite)) write.operands[2] = context.definition(write.id(2)).id(0);
    EXPECT_EQ(testing::validation_error(module), "");
    return hazards_in(module, kWithImages);
  };
  EXPECT_EQ(with_scalar_texel("imageStore(counts, ivec2(0), uvec4(m));"), Hazards());
  EXPECT_EQ(with_scalar_texel("imageStore(pixels, ivec2(0), vec4(x));"), Hazards{Hazard::NotUnderstood});
}

TEST(Hazards, KnowsWhichSubgroupOperationsHaveRules) {
  const auto hazards_of = [](const std::string& expression) {
    return hazards_in(shader_with("data[0] = uint(" + expression + ");", 1,
                                  "#extension GL_KHR_shader_subgroup_ballot : require\n"
                                  "#extension GL_KHR_shader_subgroup_clustered : require"));
  };
  EXPECT_EQ(hazards_of("subgroupClusteredAdd(n, 4u) + subgroupBallotBitCount(uvec4(m))"), Hazards());
  for (const char* expression : {"subgroupClusteredAdd(n, 8u)", "subgroupBallotFindLSB(uvec4(n))",
                                 "subgroupBallotBitExtract(uvec4(n), m)", "subgroupInverseBallot(uvec4(n))"})
    EXPECT_EQ(hazards_of(expression), Hazards{Hazard::NotUnderstood}) << expression;
}

TEST(Hazards, ASaturatingDotProductMayOverflowBeforeItsLastAddition) {
  const auto hazards_of = [](const std::string& operands) {
    return hazards_in(testing::assembled(R"(OpCapability Shader
      OpCapability DotProduct  OpCapability DotProductInputAll  OpCapability DotProductInput4x8BitPacked
      OpExtension "SPV_KHR_integer_dot_product"
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main"
      OpExecutionMode %main LocalSize 1 1 1
      %void = OpTypeVoid  %fn = OpTypeFunction %void  %uint = OpTypeInt 32 0  %v2 = OpTypeVector %uint 2
      %big = OpConstant %uint 4000000000  %pair = OpConstantComposite %v2 %big %big
      %main = OpFunction %void None %fn  %entry = OpLabel
      %dot = OpUDotAccSat %uint )" + operands +
                                         "\nOpReturn\nOpFunctionEnd"));
  };
  EXPECT_EQ(hazards_of("%big %big %big PackedVectorFormat4x8Bit"), Hazards());
  EXPECT_EQ(hazards_of("%pair %pair %big"), Hazards{Hazard::OutsideDomain});
}

TEST(Hazards, GeneratedShadersHaveNone) {
  for (unsigned seed = 100; seed < 102; ++seed) EXPECT_EQ(hazards_in(testing::generated(seed, 2)), Hazards()) << seed;
}

TEST(Hazards, FollowsTheLaunch) {
  const ir::Module local = shader_with("data[id] = 1u;", 4);
  const ir::Module global = shader_with("data[gl_GlobalInvocationID.x] = 1u;", 4);
  EXPECT_EQ(hazards_in(local, {.groups = {2, 1, 1}, .runtime_array_bytes = 32}), Hazards{Hazard::Race});
  EXPECT_EQ(hazards_in(global, {.groups = {2, 1, 1}, .runtime_array_bytes = 32}), Hazards());
  EXPECT_TRUE(hazards_in(global, {.groups = {2, 1, 1}, .buffer_sizes = {{{0, 0}, 28}}}).contains(Hazard::OutOfBounds));
  const ir::Module divides = shader_with("data[0] = m / d;", 1, "layout(constant_id = 7) const uint d = 2u;");
  EXPECT_EQ(hazards_in(divides), Hazards());
  EXPECT_EQ(hazards_in(divides, {.spec = {{7, 0}}, .runtime_array_bytes = 4}), Hazards{Hazard::DivisionByZero});
}

TEST(Hazards, AValueThatLeavesALoopIsThatOfAnyRound) {
  // In the last round the divisor is 1, but the loop may be left in the first, where it is 0.
  const ir::Module module = testing::named_module(R"(
    %entry = OpLabel
    OpBranch %loop
    %loop = OpLabel
    %i = OpPhi %int %int0 %entry %next %latch
    OpLoopMerge %end %latch None
    OpBranchConditional %maybe %latch %end
    %latch = OpLabel
    %next = OpIAdd %int %i %int1
    %more = OpSLessThan %bool %next %int2
    OpBranchConditional %more %loop %end
    %end = OpLabel
    %quotient = OpSDiv %int %int2 %i
    OpReturn
)")
                                .module;
  EXPECT_TRUE(hazards_in(module).contains(Hazard::DivisionByZero));
}

TEST(Hazards, WhatTheTableDoesNotListIsAHazard) {
  const auto hazards_after = [](ir::Op opcode, size_t operand, ir::Operand strange) {
    ir::Module module = shader_with("precise float y = x * x; data[0] = floatBitsToUint(abs(y));");
    EXPECT_EQ(hazards_in(module), Hazards());
    for (ir::Instruction& instruction : module.instructions) {
      if (!instruction.is(opcode) ||
          (opcode == ir::Op::OpDecorate && ir::Decoration(instruction).kind() != spv::Decoration::NoContraction))
        continue;
      instruction.erase_operands(operand, 1);
      instruction.operands.insert(instruction.operands.begin() + static_cast<std::ptrdiff_t>(operand), strange);
    }
    return hazards_in(module);
  };
  const Hazards expected{Hazard::NotUnderstood};
  EXPECT_EQ(hazards_after(ir::Op::OpExtInst, 1, ir::literal(999)), expected);
  EXPECT_EQ(hazards_after(ir::Op::OpDecorate, 1, ir::literal(60000)), expected);
  EXPECT_EQ(hazards_after(ir::Op::OpStore, 2, {1U << 30, ir::Operand::Kind::MemoryAccessMask}), expected);
}

TEST(Hazards, WhatIsNotUnderstoodCountsEvenIfItNeverRuns) {
  EXPECT_EQ(
      hazards_in(shader_with("if (id > 0u) data[0] = uint(clockARB());", 1,
                             "#extension GL_ARB_shader_clock : require\n#extension GL_ARB_gpu_shader_int64 : require")),
      Hazards{Hazard::NotUnderstood});
}

TEST(Hazards, RelaxedPrecisionMayLoseAllButSixteenBits) {
  const auto hazards_of = [](const std::string& body) {
    return hazards_in(
        testing::compiled("#version 310 es\nlayout(local_size_x = 1) in;\n"
                          "layout(binding = 0) buffer B { uint n; float x; };\nvoid main() {" +
                          body + "}"));
  };
  EXPECT_EQ(hazards_of("highp uint d = 65536u; n /= d;"), Hazards());
  EXPECT_EQ(hazards_of("mediump uint d = 65535u; n /= d;"), Hazards());
  EXPECT_EQ(hazards_of("mediump uint d = 65536u; n /= d;"), Hazards{Hazard::DivisionByZero});
  EXPECT_EQ(hazards_of("mediump float d = 1e4; n = uint(d);"), Hazards());
  EXPECT_EQ(hazards_of("mediump float d = 2e4; n = uint(d);"), Hazards{Hazard::OutsideDomain});
  EXPECT_EQ(hazards_of("mediump float d = 1e-3; x /= d;"), Hazards());
  EXPECT_EQ(hazards_of("mediump float d = 1e-6; x /= d;"), Hazards{Hazard::DivisionByZero});
}

TEST(Hazards, DerivativesNeedTheirNeighbours) {
  const auto hazards_of = [](const std::string& body) {
    return hazards_in(
        testing::compiled("#version 450\nlayout(location = 0) in float x; layout(location = 0) out float o;\n"
                          "layout(binding = 0) uniform U { float u; }; layout(binding = 1) uniform sampler1D map;\n"
                          "void cut() { if (x > 0.5) discard; }\nvoid main() { o = 0.0; " +
                              body + "}",
                          "frag"));
  };
  for (const char* sound : {"if (u > 0.5) o = dFdx(x);", "if (x > 0.5) o = 1.0; o += dFdx(x);",
                            "if (x > 0.5) o = textureLod(map, x, 0.0).x;"})
    EXPECT_EQ(hazards_of(sound), Hazards()) << sound;
  for (const char* faulty : {"if (x > 0.5) o = dFdx(x);", "if (x > 0.5) o = texture(map, x).x;",
                             "if (x > 0.5) discard; o = fwidth(x);", "cut(); o = dFdy(x);"})
    EXPECT_EQ(hazards_of(faulty), Hazards{Hazard::DivergentDerivative}) << faulty;
}

const char* const kDescriptorArrays =
    "#extension GL_EXT_nonuniform_qualifier : require\n"
    "layout(binding = 2) readonly buffer Many { uint v[4]; } many[4];\n"
    "layout(binding = 3) uniform usampler1D maps[4];\n"
    "uint first(usampler1D map) { return textureLod(map, 0.0, 0.0).x; }";

TEST(Hazards, DescriptorsThatDifferNeedNonUniform) {
  const auto hazards_of = [](const std::string& value, unsigned invocations = 4) {
    return hazards_in(shader_with("data[id] = " + value + ";", invocations, kDescriptorArrays));
  };
  for (const char* sound : {"many[nonuniformEXT(id)].v[0]", "many[n & 3u].v[id]", "first(maps[1])",
                            "textureLod(maps[nonuniformEXT(id)], 0.0, 0.0).x"})
    EXPECT_EQ(hazards_of(sound), Hazards()) << sound;
  for (const char* faulty : {"many[id].v[0]", "textureLod(maps[id], 0.0, 0.0).x", "first(maps[id])"}) {
    EXPECT_EQ(hazards_of(faulty), Hazards{Hazard::MissingNonUniform}) << faulty;
    EXPECT_EQ(hazards_of(faulty, 1), Hazards()) << faulty;
  }
}

// The module with one change to each instruction that `edit` accepts.
template <typename Edit>
std::vector<ir::Module> each_edited(const ir::Module& module, Edit edit) {
  std::vector<ir::Module> edited;
  for (size_t at = 0; at < module.instructions.size(); ++at)
    if (ir::Module copy = module; edit(copy.instructions[at])) edited.push_back(std::move(copy));
  return edited;
}

TEST(Hazards, AStoreToAReadOnlyBufferIsOne) {
  const auto read_only = each_edited(
      shader_with("c = m;", 1, "layout(binding = 2) writeonly buffer C { uint c; };"), [](ir::Instruction& note) {
        const bool found =
            ir::is_decoration(note.opcode) && ir::Decoration(note).kind() == spv::Decoration::NonReadable;
        if (found) note.operands.back() = ir::literal(spv::Decoration::NonWritable);
        return found;
      });
  ASSERT_FALSE(read_only.empty());
  for (const ir::Module& module : read_only) EXPECT_EQ(hazards_in(module), Hazards{Hazard::Forbidden});
}

bool drop_memory_operands(ir::Instruction& access) {
  const auto mask = std::ranges::find(access.operands, ir::Operand::Kind::MemoryAccessMask, &ir::Operand::kind);
  const bool found = mask != access.operands.end();
  access.operands.erase(mask, access.operands.end());
  return found;
}

TEST(Guard, MemoryOperandsOrderAccessesUnderTheVulkanModelAndStay) {
  const auto with = [](const std::string& body) {
    return shader_with(body, 8,
                       "#pragma use_vulkan_memory_model\n#extension GL_KHR_memory_scope_semantics : require\n"
                       "layout(binding = 2) coherent buffer C { uint c[]; };");
  };
  const ir::Module exchange =
      with("c[id] = m; memoryBarrierBuffer(); barrier(); memoryBarrierBuffer(); data[id] = c[7u - id];");
  EXPECT_EQ(hazards_in(exchange), Hazards());
  EXPECT_EQ(hazards_in(with("c[id] = m; memoryBarrierBuffer(); barrier(); data[id] = c[7u - id];")),
            Hazards{Hazard::Race})
      << "without an acquire";
  const std::vector<ir::Module> unordered = each_edited(exchange, drop_memory_operands);
  ASSERT_EQ(unordered.size(), 2U);
  for (const ir::Module& module : unordered) EXPECT_EQ(hazards_in(module), Hazards{Hazard::Race});

  const ir::Module lone = with("c[id] = m;");
  const Guard guard(ir::Context(lone), "main", kOneGroup);
  EXPECT_TRUE(guard.admits(ir::Context(lone)));
  ir::Module plain = each_edited(lone, drop_memory_operands).at(0);
  EXPECT_FALSE(guard.admits(ir::Context(plain)));
  for (ir::Instruction& instruction : plain.instructions) instruction.serial += plain.next_serial;
  EXPECT_FALSE(guard.admits(ir::Context(plain)));
}

TEST(Guard, WhatIsNotUnderstoodMayGoWholeButIsNotEdited) {
  const auto is_note = [](const ir::Instruction& note) {
    return ir::is_decoration(note.opcode) && ir::Decoration(note).kind() == spv::Decoration::NoContraction;
  };
  const ir::Module known = shader_with("precise float y = x * x; data[0] = floatBitsToUint(y);");
  ir::Module strange = known;
  for (ir::Instruction& instruction : strange.instructions)
    if (is_note(instruction)) instruction.operands.back() = ir::literal(60000);
  const Guard of_decoration(ir::Context(strange), "main", kOneGroup);
  EXPECT_TRUE(of_decoration.admits(ir::Context(strange)));
  EXPECT_TRUE(of_decoration.admits(ir::Context(shader_with(""))));
  ir::Module bare = known;
  std::erase_if(bare.instructions, is_note);
  EXPECT_FALSE(of_decoration.admits(ir::Context(bare)));

  strange = known;
  for (ir::Instruction& store : strange.instructions)
    if (store.is(ir::Op::OpStore)) store.operands.emplace_back(1U << 30, ir::Operand::Kind::MemoryAccessMask);
  const Guard of_operand(ir::Context(strange), "main", kOneGroup);
  EXPECT_TRUE(of_operand.admits(ir::Context(strange)));
  EXPECT_FALSE(of_operand.admits(ir::Context(known)));
}

TEST(Hazards, BrokenModulesFireNoAssert) {
  const ir::Module original = image_shader(
      "uint p[4]; for (uint i = 0u; i < 4u; ++i) p[i] = uint(sqrt(clamp(x, 0.0, 9.0))) << i; tile[id] = p[n % 4u]; "
      "barrier();"
      "switch (k) { case 1: atomicAdd(data[tile[0] & 3u], m); } imageStore(pixels, ivec2(id, 0), vec4(x).wzyx / 3.0);",
      2);
  std::mt19937 random(1);
  size_t complete = 0;
  constexpr size_t kMutants = 500;
  for (size_t round = 0; round < kMutants; ++round) {
    ir::Module module = original;
    const auto any = [&]() -> ir::Instruction& { return module.instructions[random() % module.instructions.size()]; };
    for (int edit = 0; edit < 3; ++edit) {
      ir::Instruction& victim = any();
      if (victim.operands.empty()) continue;
      ir::Operand& operand = victim.operands[random() % victim.size()];
      operand.word = operand.is_id() ? ir::raw(any().result) : random() % 70;
      if (random() % 4 == 0) victim.type = any().type;
    }
    const ir::Context context(module);
    complete += find_hazards(context, context.entry_points().front(), kWithImages).complete ? 1 : 0;
  }
  EXPECT_GT(complete, kMutants / 10);
  EXPECT_LT(complete, kMutants);
}

TEST(Hazards, EndsOnEveryCorpusShader) {
  const auto corpus = testing::corpus(2);
  size_t complete = 0;
  for (const testing::CorpusShader& shader : corpus) {
    const ir::Context context(*ir::parse(shader.words));
    const Guard guard(context, "", kOneGroup);
    if (!guard.inspect(context).complete) continue;
    ++complete;
    EXPECT_TRUE(guard.admits(context)) << shader.name;
  }
  EXPECT_GT(complete * 10, corpus.size() * 9);
}

bool admits(const std::string& input, const std::string& candidate, unsigned invocations = 1) {
  const Guard guard(ir::Context(shader_with(input, invocations)), "main", kOneGroup);
  return guard.admits(ir::Context(shader_with(candidate, invocations)));
}

TEST(Guard, AnInputsHazardMayStayOrGoButNotChange) {
  const std::string input = "uint i = n + 1u; if (m > 2u) data[i] = 1u; data[0] = m * 3u;";
  EXPECT_TRUE(admits(input, "uint i = n + 1u; if (m > 2u) data[i] = 1u;"));
  EXPECT_TRUE(admits(input, "uint i = 7u + 1u; if (m > 2u) data[i] = 1u;"));
  EXPECT_FALSE(admits(input, "uint i = n + 2u; if (m > 2u) data[i] = 1u;"));
  EXPECT_FALSE(admits(input, "uint i = n + 1u; if (m > 1u) data[i] = 1u;"));
  EXPECT_FALSE(admits(input, "uint i = n + 1u; data[i] = 1u;"));
}

TEST(Guard, TheBodyOfAnUnboundedLoopMayShrinkButNotItsCondition) {
  const std::string input = "uint s = 1u; for (uint i = 0u; i < n; ++i) { s = s * 3u + data[i]; } data[0] = s;";
  EXPECT_TRUE(admits(input, "uint s = 1u; for (uint i = 0u; i < n; ++i) { s = data[i]; } data[0] = s;"));
  EXPECT_FALSE(admits(input, "uint s = 1u; for (uint i = 0u; i <= n; ++i) { s = s * 3u + data[i]; } data[0] = s;"));
  EXPECT_FALSE(admits(input, "uint s = 1u; for (uint i = 0u; i < n; i += 2u) { s = s * 3u + data[i]; } data[0] = s;"));
}

TEST(Guard, AStoreThatFeedsAHazardThroughMemoryMustStay) {
  EXPECT_FALSE(admits("data[1] = 5u; data[data[1]] = 2u;", "data[1] = m; data[data[1]] = 2u;"));
  const std::string before = "if (id == 3u) tile[0] = ";
  const std::string after = "; barrier(); if (id == 0u) data[tile[0]] = 1u;";
  EXPECT_TRUE(admits(before + "5u" + after + "data[9u + id];", before + "5u" + after, 4));
  EXPECT_FALSE(admits(before + "5u" + after, before + "50000u" + after, 4));
}

TEST(Guard, KeepsTheEntryPointAndTheBindings) {
  const Guard guard(ir::Context(shader_with("data[0] = n;")), "main", kOneGroup);
  EXPECT_FALSE(
      guard.admits(ir::Context(shader_with("other = n;", 1, "layout(binding = 5) buffer O { uint other; };"))));
  EXPECT_FALSE(guard.admits(ir::Context(testing::compiled("#version 450\nvoid main() {}", "vert"))));
}

TEST(Guard, AssumesNoMoreOfAnUnknownLaunchThanTheInputShows) {
  const ir::Context input(shader_with("data[gl_GlobalInvocationID.x] = m;", 4));
  const Guard guard = Guard::for_unknown_launch(input, "");
  EXPECT_TRUE(guard.admits(ir::Context(shader_with("data[gl_GlobalInvocationID.x] = 0u;", 1))));
  EXPECT_FALSE(guard.admits(ir::Context(shader_with("data[id] = m;", 4))));
  EXPECT_FALSE(guard.admits(ir::Context(shader_with("data[gl_GlobalInvocationID.x + 99u] = m;", 4))));
}

TEST(Guard, AFragmentShaderMustGoOnWritingItsOutput) {
  const auto fragment = [](const std::string& body) {
    return testing::compiled("#version 450\nlayout(location = 0) out vec4 c; void main() {" + body + "}", "frag");
  };
  const Guard guard = Guard::for_unknown_launch(ir::Context(fragment("c = gl_FragCoord;")), "");
  EXPECT_TRUE(guard.admits(ir::Context(fragment("c = vec4(0.0);"))));
  EXPECT_FALSE(guard.admits(ir::Context(fragment("c.x = 0.0;"))));
}

TEST(Hazards, AVertexOrAFragmentMayBeShadedTwice) {
  const auto hazards = [](const std::string& body, const char* stage) {
    return hazards_in(
        testing::compiled("#version 450\nlayout(binding = 0) buffer B { uint n; }; void main() {" + body + "}", stage));
  };
  EXPECT_EQ(hazards("atomicAdd(n, 1u);", "frag"), Hazards{Hazard::Race});
  EXPECT_EQ(hazards("atomicOr(n, 1u);", "frag"), Hazards());
  EXPECT_EQ(hazards("atomicMax(n, 1u);", "vert"), Hazards());
  for (const char* body : {"atomicAdd(n, 1u);", "atomicXor(n, 1u);", "if (gl_VertexIndex == 0) n += 1u;"})
    EXPECT_EQ(hazards(body, "vert"), Hazards{Hazard::Race}) << body;
}

ir::Module demoting_shader(const std::string& body) {
  return testing::compiled(R"(#version 450
    #extension GL_EXT_demote_to_helper_invocation : require
    #extension GL_KHR_memory_scope_semantics : require
    #extension GL_KHR_shader_subgroup_arithmetic : require
    layout(location = 0) in vec2 v; layout(location = 0) out float c;
    layout(binding = 0) buffer B { uint n; float a[4]; };
    void main() {)" + body + "}",
                           "frag");
}

TEST(Hazards, ADemotedInvocationRunsOnAsAHelper) {
  const std::pair<const char*, Hazards> cases[] = {
      {"if (v.x > 0.5) demote; c = dFdx(v.y);", {}},
      {"if (v.x > 0.5) demote; else c = 1.0;", {}},
      {"if (v.x > 0.5) demote; c = helperInvocationEXT() ? 1.0 : 0.0;", {}},
      {"if (v.x > 0.5) demote; else if (v.y > 0.5) c = 1.0;", {Hazard::Undef}},
      {"demote; c = dFdx(c);", {Hazard::Uninitialized, Hazard::Undef}},
      {"demote; c = a[n];", {Hazard::OutOfBounds}},
      {"c = 0.0; if (!helperInvocationEXT()) c = dFdx(v.y);", {Hazard::DivergentDerivative}},
      {"c = 0.0; if (!helperInvocationEXT()) { demote; if (helperInvocationEXT()) c = a[n]; }", {Hazard::OutOfBounds}},
      {"c = 0.0; if (!gl_HelperInvocation) { demote; if (gl_HelperInvocation) c = a[n]; }", {Hazard::OutOfBounds}},
      {"if (v.x > 0.5) demote; c = dFdx(float(atomicLoad(n, gl_ScopeDevice, 0, 0)));", {Hazard::Undef}},
      {"if (v.x > 0.5) demote; c = subgroupAdd(v.y);", {Hazard::NotUnderstood}},
  };
  for (const auto& [body, hazards] : cases) EXPECT_EQ(hazards_in(demoting_shader(body)), hazards) << body;
}

TEST(Guard, ADemoteMayChangeUnlessAHazardDependsOnIt) {
  const auto lets_change = [](const std::string& rest, const std::string& instead) {
    const std::string same_ids = "if (false) c = v.x + n;";
    const Guard guard(ir::Context(demoting_shader(same_ids + "if (v.x * v.x > 0.5) demote;" + rest)), "main",
                      kOneGroup);
    return guard.admits(ir::Context(demoting_shader(same_ids + instead + rest)));
  };
  const std::string other = "if (v.x > 0.5) demote;";
  EXPECT_TRUE(lets_change("c = 1.0;", other));
  EXPECT_TRUE(lets_change("", other));
  for (const char* rest : {"c = 1.0; n = 1u;", "if (v.x * v.x <= 0.5) c = 1.0;"}) {
    EXPECT_TRUE(lets_change(rest, "if (v.x * v.x > 0.5) demote;")) << rest;
    EXPECT_FALSE(lets_change(rest, other)) << rest;
    EXPECT_FALSE(lets_change(rest, "")) << rest;
  }
}

// `%f` stores through `%p`, and then does `rest`. Its arguments are among the variables `%a` and `%b`.
ir::Module calling(const std::string& arguments, const std::string& rest, const std::string& notes = "") {
  return testing::assembled(R"(OpCapability Shader  OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main"  OpExecutionMode %main LocalSize 1 1 1
      )" + notes + R"(
      %void = OpTypeVoid  %fn = OpTypeFunction %void  %uint = OpTypeInt 32 0  %one = OpConstant %uint 1
      %ptr = OpTypePointer Private %uint  %takes = OpTypeFunction %void %ptr %ptr  %reads = OpTypeFunction %void %ptr
      %a = OpVariable %ptr Private %one  %b = OpVariable %ptr Private %one
      %read = OpFunction %void None %reads  %r = OpFunctionParameter %ptr  %l0 = OpLabel
      %seen = OpLoad %uint %r  OpReturn  OpFunctionEnd
      %f = OpFunction %void None %takes  %p = OpFunctionParameter %ptr  %q = OpFunctionParameter %ptr  %l1 = OpLabel
      OpStore %p %one
      )" + rest + R"(
      OpReturn  OpFunctionEnd
      %main = OpFunction %void None %fn  %l2 = OpLabel  %done = OpFunctionCall %void %f )" +
                            arguments + R"(
      %after = OpLoad %uint %a  OpReturn  OpFunctionEnd)");
}

TEST(Hazards, ParametersThatShareMemoryNeedAliased) {
  const Hazards missing{Hazard::MissingAliased};
  EXPECT_EQ(hazards_in(calling("%a %b", "%x = OpLoad %uint %q")), Hazards());
  EXPECT_EQ(hazards_in(calling("%a %a", "%x = OpLoad %uint %p")), Hazards());
  EXPECT_EQ(hazards_in(calling("%a %a", "%x = OpFunctionCall %void %read %p")), Hazards());
  EXPECT_EQ(hazards_in(calling("%a %a", "%x = OpLoad %uint %q")), missing);
  EXPECT_EQ(hazards_in(calling("%a %a", "%x = OpFunctionCall %void %read %q")), missing);
  EXPECT_EQ(hazards_in(calling("%a %b", "%x = OpLoad %uint %a")), missing);
  EXPECT_EQ(hazards_in(calling("%a %a", "%x = OpLoad %uint %q", "OpDecorate %p Aliased")), missing);
  EXPECT_EQ(hazards_in(calling("%a %a", "%x = OpLoad %uint %q", "OpDecorate %p Aliased  OpDecorate %q Aliased")),
            Hazards());
}

TEST(Hazards, VariablesThatShareMemoryNeedAliased) {
  const ir::Module images =
      shader_with("imageStore(a, ivec2(0), vec4(x)); data[0] = floatBitsToUint(imageLoad(b, ivec2(0)).x);", 1,
                  "layout(binding = 2, rgba8) uniform image2D a; layout(binding = 2, rgba8) uniform image2D b;");
  EXPECT_EQ(hazards_in(images, kWithImages), Hazards{Hazard::MissingAliased});

  // An input whose two variables never meet is no licence to let them.
  const char* other = "layout(binding = 0) buffer Same { uint same[]; };";
  const Guard guard(ir::Context(shader_with("tile[0] = data[0] + same[0];", 1, other)), "main", kOneGroup);
  EXPECT_FALSE(guard.admits(ir::Context(shader_with("data[0] = data[0] + same[0];", 1, other))));
}

TEST(Hazards, AFunctionMayBreakItsPromise) {
  EXPECT_EQ(hazards_in(calling("%a %b", "", "OpDecorate %a NonWritable"), kOneGroup), Hazards{Hazard::Forbidden});
  ir::Module pure = calling("%a %b", "");
  for (ir::Instruction& function : pure.instructions)
    if (function.is(ir::Op::OpFunction))
      function.operands[0].word = static_cast<uint32_t>(spv::FunctionControlMask::Pure);
  EXPECT_EQ(hazards_in(pure), Hazards{Hazard::BrokenPromise});
}

TEST(Hazards, AFloatNeedNotComeOutTheSameTwice) {
  const std::string unit = "float u = clamp(x, 0.0, 1e5);";
  EXPECT_EQ(hazards_in(shader_with(unit + "uint i = uint(u * 0.3); if (i < 8u) tile[i] = 1u;")), Hazards());
  EXPECT_EQ(hazards_in(shader_with(unit + "if (uint(u * 0.3) < 8u) tile[uint(u * 0.3)] = 1u;")),
            Hazards{Hazard::OutOfBounds});
}

TEST(Hazards, AnAtomicLoadNeedNotComeOutTheSameTwice) {
  const std::string head =
      "#extension GL_KHR_memory_scope_semantics : require\n#define next atomicLoad(data[0], gl_ScopeDevice, 0, 0)";
  EXPECT_EQ(hazards_in(shader_with("uint i = next; if (i < 8u) data[1u + id * 8u + i] = 1u;", 2, head)), Hazards());
  EXPECT_TRUE(hazards_in(shader_with("if (next < 8u) data[next] = 1u;", 2, head)).contains(Hazard::OutOfBounds));
}

// The input is admitted, and so is what changes around its hazard, but not what may bring it true.
struct Edits {
  const char* input;
  const char* harmless;
  const char* harmful;
};

void expect_only_harmless(const std::function<ir::Module(const std::string&)>& compile, const Edits& edits) {
  const Guard guard(ir::Context(compile(edits.input)), "main", kWithImages);
  EXPECT_TRUE(guard.admits(ir::Context(compile(edits.input)))) << edits.input;
  EXPECT_TRUE(guard.admits(ir::Context(compile(edits.harmless)))) << edits.harmless;
  EXPECT_FALSE(guard.admits(ir::Context(compile(edits.harmful)))) << edits.harmful;
}

TEST(Guard, WhatKeepsPoisonFromBeingUsedMustStay) {
  // clang-format off
  const Edits cases[] = {
      {"uint s = m << n; if (n < 32u) data[0] = s * 3u;", "uint s = m << n; if (n < 32u) data[0] = s;", "uint s = m << n; data[0] = s;"},
      {"uint s = m << n; data[0] = mix(0u, s + 1u, n < 32u);", "uint s = m << n; data[0] = mix(7u, s, n < 32u);", "uint s = m << n; data[0] = mix(s, 0u, n < 32u);"},
      {"uint s = m << n; if (n > 31u) s = 0u; data[0] = s + 1u;", "uint s = m << n; if (n > 31u) s = 1u; data[0] = s;", "uint s = m << n; data[0] = s;"},
      {"bool b = m << n > 1u; data[0] = uint(n < 32u && b) + 1u;", "bool b = m << n > 1u; data[0] = uint(n < 32u && b);", "bool b = m << n > 1u; data[0] = uint(b);"},
      {"data[0] = (m << n) + (n >> m);", "data[0] = m << n;", "data[0] = m << m;"},
      {"uint s = 0u; for (uint i = 0u; i < m; ++i) s += (1u << n) * 3u; if (n < 32u) data[0] = s;",
       "uint s = 0u; for (uint i = 0u; i < m; ++i) s += 1u << n; if (n < 32u) data[0] = s;",
       "uint s = 0u; for (uint i = 0u; i < m; ++i) s += (1u << n) * 3u; data[0] = s;"},
      {"precise float y = x * x - x; data[0] = uint(y) + 1u;", "precise float y = x * x - x; data[0] = uint(y);", "float y = x * x - x; data[0] = uint(y);"},
  };
  // clang-format on
  // The first statement gives every module the same ids.
  for (const Edits& edits : cases)
    expect_only_harmless(
        [](const std::string& body) {
          return shader_with("if (false) data[0] = n + m + uint(x) + 1u + 3u + 7u + 31u + 32u;" + body);
        },
        edits);
}

TEST(Guard, WhatKeepsUnwrittenSharedMemoryFromBeingUsedMustStay) {
  expect_only_harmless(
      [](const std::string& use) {
        return shader_with("if (id < 3u) tile[id] = m; barrier(); uint t = tile[id];" + use, 4);
      },
      {"if (id < 3u) data[id] = t + 1u;", "if (id < 3u) data[id] = t;", "data[id] = t;"});
}

TEST(Guard, AnInterlockThatOrdersAccessesMustStay) {
  const auto locked = [](const std::string& body) {
    return testing::compiled(
        "#version 450\n#extension GL_ARB_fragment_shader_interlock : require\n"
        "layout(binding = 0) coherent buffer B { uint n; }; void main() { if (false) n++;" +
            body + "}",
        "frag");
  };
  expect_only_harmless(locked, {"beginInvocationInterlockARB(); n++; endInvocationInterlockARB();", "", "n++;"});
  ir::Module input = locked("beginInvocationInterlockARB(); endInvocationInterlockARB();");
  const Guard guard(ir::Context(input), "main", kOneGroup);
  std::erase_if(input.instructions,
                [](const ir::Instruction& end) { return end.is(ir::Op::OpEndInvocationInterlockEXT); });
  EXPECT_FALSE(guard.admits(ir::Context(input)));
}

TEST(Guard, WhoTakesPartInAShuffleMustStay) {
  expect_only_harmless(
      [](const std::string& body) {
        return shader_with(body, 4, "#extension GL_KHR_shader_subgroup_shuffle : require");
      },
      {"data[id] = subgroupShuffle(id + 1u, 0u);", "data[id] = subgroupShuffle(id, 0u);",
       "if (id > 0u) data[id] = subgroupShuffle(id, 0u);"});
}

ir::Module fragment_with(const std::string& body, const std::string& globals = "") {
  return testing::compiled(
      "#version 450\n" + globals +
          "\nlayout(location = 0) in float x; layout(location = 0) out float o;\nvoid main() { o = x;" + body + "}",
      "frag");
}

TEST(Guard, ADepthThatIsPromisedMustStay) {
  const auto promising = [](const std::string& body) {
    return fragment_with(body, "layout(depth_greater) out float gl_FragDepth;");
  };
  EXPECT_TRUE(hazards_in(promising("gl_FragDepth = x;")).contains(Hazard::BrokenPromise));
  EXPECT_EQ(hazards_in(fragment_with("gl_FragDepth = x;")), Hazards());
  expect_only_harmless(promising, {"gl_FragDepth = gl_FragCoord.z + 0.25; o *= 2.0;",
                                   "gl_FragDepth = gl_FragCoord.z + 0.25;", "gl_FragDepth = 0.25;"});
}

TEST(Hazards, ADerivativeNeedsItsWholePrimitiveAndItsHelpers) {
  const auto hazards_of = [](const std::string& body) {
    return hazards_in(fragment_with(
        body,
        "#extension GL_KHR_shader_subgroup_vote : require\n#extension GL_EXT_nonuniform_qualifier : require\n"
        "layout(binding = 0) uniform sampler1D maps[2]; layout(binding = 1) buffer B { uint n; };"));
  };
  EXPECT_EQ(hazards_of("if (subgroupAny(x > 0.5)) o = dFdx(x);"), Hazards{Hazard::DivergentDerivative});
  EXPECT_EQ(hazards_of("o = textureLod(maps[nonuniformEXT(int(x > 0.5))], x, 0.0).x;"), Hazards());
  EXPECT_EQ(hazards_of("o = texture(maps[nonuniformEXT(int(x > 0.5))], x).x;"), Hazards{Hazard::DivergentDerivative});
  EXPECT_EQ(hazards_of("o = textureLod(maps[gl_PrimitiveID & 1], x, 0.0).x;"), Hazards{Hazard::MissingNonUniform});
  EXPECT_TRUE(hazards_of("o = dFdx(float(atomicOr(n, 1u)));").contains(Hazard::Undef));
}

TEST(Guard, EachEmittedVertexMustStayWritten) {
  const auto geometry = [](const std::string& body) {
    return testing::compiled(
        "#version 450\nlayout(points) in; layout(points, max_vertices = 2) out;\n"
        "layout(location = 0) out float o; void main() {" +
            body + "}",
        "geom");
  };
  expect_only_harmless(geometry, {"o = 1.0; EmitVertex(); o = 2.0; EmitVertex();", "o = 1.0; EmitVertex();",
                                  "o = 1.0; EmitVertex(); EmitVertex();"});
  EXPECT_TRUE(hazards_in(geometry("o = 1.0; gl_Layer = 1; EmitVertex();")).contains(Hazard::OutsideDomain));
}

TEST(Hazards, APatchsInvocationsShareItsOutputs) {
  const auto hazards_of = [](const std::string& body) {
    return hazards_in(testing::compiled(
        "#version 450\nlayout(vertices = 3) out; layout(location = 0) patch out int p; void main() {" + body + "}",
        "tesc"));
  };
  EXPECT_EQ(hazards_of("p = 1;"), Hazards());
  EXPECT_EQ(hazards_of("p = gl_InvocationID;"), Hazards{Hazard::Race});
  EXPECT_EQ(hazards_of("p = 1; p += 1;"), Hazards{Hazard::Race});
}

}  // namespace
}  // namespace spvshrink::definedness
