// Device addresses, descriptor heaps and robust access, on the reference and on lavapipe.
#include <bit>

#include "exec/definedness/guard.h"
#include "exec/results.h"
#include "opt/execution.h"
#include "testing/shaders.h"

namespace spvshrink::exec {
namespace {

ir::Module memory_shader(const std::string& globals, const std::string& body) {
  return testing::compiled(R"(#version 450
#extension GL_ARB_gpu_shader_int64 : require
#extension GL_ARB_sparse_texture2 : require
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_samplerless_texture_functions : require
)" + globals + "\nvoid main() {" +
                           body + "}");
}

constexpr const char* kAddressGlobals = R"(
layout(buffer_reference) buffer Node;
layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; uint value; };
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint value; };
layout(push_constant) uniform Root { Node node; uint64_t wide; uvec2 pair; uint low; uint high; uint small; };
layout(binding = 0) buffer Out { uint u[2]; uint64_t copy; Node kept; };
layout(binding = 1) buffer Table { uvec2 table[]; };
uint fetch(uvec2 address) { return Word(address).value; }
)";

uint32_t first_word_behind(const Outcome& outcome, uint32_t number, uint32_t offset = 0) {
  const auto memory = std::ranges::find(outcome.memories, addressed_slot(number), &Memory::slot);
  return static_cast<uint32_t>(read_field(outcome.memories.at(memory - outcome.memories.begin()).before, {offset}));
}

TEST(Addresses, GiveTheSameResultsOnADevice) {
  SKIP_WITHOUT_DEVICE();
  for (const char* body :
       {"node.next.next.value = node.value;", "Words(wide + 16ul).at[small] = Words(wide).at[1];",
        "u[0] = fetch(pair) + fetch(uvec2(low, high)) + fetch(table[small]);",
        "u[0] = Word(uint64_t(high) << 32 | uint64_t(low)).value;", "Word w = Word(wide); w += small; w.value = 3u;",
        "uint carry, sum = uaddCarry(low, 4u * small, carry); Word(uvec2(sum, high + carry)).value = 1u;",
        "for (Node at = node; uint64_t(at) != 0ul; at = at.next) u[0] += at.value;",
        "kept = node.next; node.next = node; copy = wide + 8ul; u[0] = Word(wide).value;"}) {
    const ir::Module module = memory_shader(kAddressGlobals, body);
    SCOPED_TRACE(body);
    const Outcome expected = testing::interpreted(module);
    ASSERT_EQ(expected.reason(), "");
    EXPECT_NE(digest(expected), digest({}));
    const Outcome actual = testing::outcome_of({{{ir::serialize(module)}}});
    EXPECT_EQ(actual.reason() + digest(actual), digest(expected));
    for (const Memory& memory : expected.memories) EXPECT_TRUE(memory.undecided.empty());
  }
}

TEST(Addresses, ADeviceDeclinesWhatDependsOnTheirBits) {
  SKIP_WITHOUT_DEVICE();
  for (const char* body :
       {"u[0] = low; u[1] = fetch(uvec2(low, high));", "u[0] = uint(uint64_t(node) >> 7) + node.value;",
        "if (pair.x < 5u) u[0] = fetch(pair);", "kept = node; u[0] = uint(uint64_t(kept) % 7ul);"}) {
    const ir::Module module = memory_shader(kAddressGlobals, body);
    EXPECT_EQ(testing::interpreted(module).reason(), "") << body;
    EXPECT_TRUE(testing::outcome_of({{{ir::serialize(module)}}}).failed_as(Failure::Kind::Unsupported)) << body;
  }
}

TEST(Addresses, AreAllocatedWhereAllOnesAreGiven) {
  const ir::Module module = memory_shader(kAddressGlobals, "u[0] = Words(pair).at[small];");
  const Bytes push = testing::bytes_of({9, 9, 9, 9, ~0U, ~0U, 9, 9, 2});
  const Outcome given =
      testing::interpreted(module, {.buffers = {{addressed_slot(16), testing::bytes_of({5, 6, 7})}}, .push = push});
  EXPECT_EQ(testing::words_in(given)[0], 7U);

  const Outcome few = testing::interpreted(module, {.buffers = {{addressed_slot(16), Bytes(8)}}, .push = push});
  EXPECT_EQ(few.fault.shortage, (Shortage{Shortage::Of::Size, addressed_slot(16), 12}));
}

TEST(Addresses, NeverReplaceWhatIsGiven) {
  const ir::Module module =
      memory_shader(kAddressGlobals, "u[0] = 7u; if (table[0] != uvec2(0)) u[0] = fetch(table[0]);");
  const auto with_table = [&](uint32_t low, uint32_t high) {
    return testing::interpreted(module, {.buffers = {{{0, 1}, testing::bytes_of({low, high})}}});
  };
  EXPECT_EQ(testing::words_in(with_table(0, 0))[0], 7U);
  const Outcome captured = with_table(0x1000, 0x7f00);
  EXPECT_TRUE(captured.failed_as(Failure::Kind::Unsupported));
  EXPECT_NE(captured.reason().find("0x7f0000001000 at byte 0 of 0:1"), std::string::npos) << captured.reason();
}

TEST(Addresses, StayWhereTheFirstModuleHadThem) {
  const Outcome first =
      testing::interpreted(memory_shader(kAddressGlobals, "u[0] = fetch(pair); copy = packUint2x32(pair);"));
  EXPECT_EQ(testing::words_in(first)[0], first_word_behind(first, 16));
  // This one takes the words for numbers, and must find the same.
  const Outcome second =
      testing::interpreted(memory_shader(kAddressGlobals, "copy = packUint2x32(pair);"), with_contents_of(first, {}));
  EXPECT_EQ(testing::words_in(second)[3], testing::words_in(first)[3]);
}

TEST(Addresses, MisuseIsUndefinedOrDeclined) {
  const auto reason = [](const char* body) {
    return testing::interpreted(memory_shader(kAddressGlobals, body)).reason();
  };
  EXPECT_NE(reason("u[0] = Word(wide + 2ul).value;").find("not aligned"), std::string::npos);
  EXPECT_NE(reason("u[0] = Word(wide - 4ul).value;").find("pointer to no buffer"), std::string::npos);
  EXPECT_NE(reason("Node at = node; for (int i = 0; i < 99; ++i) at = at.next;").find("undefined"), std::string::npos);
  EXPECT_NE(reason("u[0] = Word(uint64_t(gl_NumWorkGroups.x)).value;").find("cannot be filled in"), std::string::npos);
}

constexpr const char* kHeapGlobals = R"(
layout(binding = 0) uniform texture2D textures[];
layout(binding = 0) uniform utextureBuffer rows[];
layout(binding = 0) buffer Buffer { vec4 v; uvec4 n; } buffers[];
layout(push_constant) uniform Root { uint base; };
)";

TEST(Heaps, CoverTheModulesOffsetsOrSayWhatIsMissing) {
  const ir::Module module = memory_shader(kHeapGlobals, "buffers[base + 20u].v = vec4(1);");
  EXPECT_EQ(testing::interpreted(module).descriptor_counts.at({0, 0}), 36U);
  const Outcome few =
      testing::interpreted(module, {.push = testing::bytes_of({3}), .descriptor_counts = {{{0, 0}, 9}}});
  EXPECT_EQ(few.fault.shortage, (Shortage{Shortage::Of::Descriptors, {0, 0}, 24}));
}

TEST(Heaps, AViewKeepsItsContentsWhenTheOthersGo) {
  const std::string fetch = "buffers[1].n = texelFetch(rows[2], 3);";
  const Outcome both =
      testing::interpreted(memory_shader(kHeapGlobals, fetch + "texelFetch(textures[0], ivec2(0), 0);"));
  ASSERT_EQ(both.reason(), "");
  const ir::Module fewer = memory_shader(kHeapGlobals, fetch);
  EXPECT_EQ(first_difference(both, testing::interpreted(fewer, with_contents_of(both, {.seed = 5}))), std::nullopt);
  SKIP_WITHOUT_DEVICE();
  EXPECT_EQ(testing::digest_of(fewer), digest(both));
}

TEST(Heaps, RunInASetThatTheDeviceLacks) {
  SKIP_WITHOUT_DEVICE();
  const ir::Module module = memory_shader(
      "layout(binding = 0) buffer A { uint a; }; layout(set = 40, binding = 0) buffer B { uint b; };", "b = a + 1u;");
  EXPECT_EQ(testing::digest_of(module), digest(testing::interpreted(module)));
}

constexpr const char* kRobustGlobals = R"(
layout(binding = 0) buffer Out { uint u[4]; };
layout(binding = 1) buffer Data { uint data[]; };
layout(binding = 2) uniform utexture2D picture;
layout(binding = 3) uniform utextureBuffer row;
layout(binding = 4) uniform usampler2D map;
layout(binding = 5) uniform utexture2DMS samples;
)";

// The first word that the body leaves, "?" if it is undecided, or "undefined".
std::string robust_result(const std::string& body, std::vector<std::string> features = {}) {
  const Outcome outcome = testing::interpreted(memory_shader(kRobustGlobals, body), {.features = std::move(features)});
  if (!outcome.done()) return outcome.failed_as(Failure::Kind::Undefined) ? "undefined" : outcome.reason();
  return overlaps_any(outcome.memories.front().undecided, {}) ? "?" : std::to_string(testing::words_in(outcome)[0]);
}

TEST(RobustAccess, DecidesOnlyWhatItsFeaturePromises) {
  const std::array<const char*, 5> cases[] = {
      {"robustBufferAccess", "u[0] = data[5000];", "undefined", "?", "0"},
      {"robustBufferAccess", "u[0] = 1u; data[5000] = 2u;", "undefined", "?", "1"},
      {"robustBufferAccess", "uint far = 1u << 30; u[0] = data[far];", "undefined", "?", "?"},
      {"robustBufferAccess", "u[0] = atomicAdd(data[5000], 1u);", "undefined", "?", "?"},
      {"robustBufferAccess", "u[0] = texelFetch(row, 5000).x;", "undefined", "?", "0"},
      {"robustBufferAccess", "u[0] = texelFetch(picture, ivec2(64), 0).x;", "undefined", "undefined", "undefined"},
      {"robustImageAccess", "u[0] = texelFetch(picture, ivec2(64), 0).x;", "undefined", "0", "0"},
      {"robustImageAccess", "u[0] = texelFetch(picture, ivec2(64), 0).w;", "undefined", "?", "0"},
      {"robustImageAccess", "u[0] = texelFetch(picture, ivec2(0), 1).x;", "undefined", "?", "0"},
  };
  for (const auto& [feature, body, without, first, second] : cases) {
    EXPECT_EQ(robust_result(body), without) << body;
    EXPECT_EQ(robust_result(body, {feature}), first) << body;
    EXPECT_EQ(robust_result(body, {std::string(feature) + "2"}), second) << body;
  }
}

TEST(RobustAccess, Maintenance8DefinesTheRemaindersOfNegativeNumbers) {
  const char* body = "int n = -9; u[0] = uint(n % 7);";
  EXPECT_EQ(robust_result(body), "undefined");
  EXPECT_EQ(robust_result(body, {"maintenance8"}), "5");
}

TEST(RobustAccess, TheGuardKnowsItAndTheLengthOfAHeap) {
  const auto is_clean = [](const char* globals, const char* body, const definedness::Launch& launch) {
    const ir::Context module(memory_shader(globals, body));
    return definedness::find_hazards(module, module.entry_points().front(), launch).findings.empty();
  };
  const char* body = "u[0] = data[u[1] & 65535u] + texelFetch(picture, ivec2(u[2]), 0).x + uint(int(u[3]) % 7);";
  EXPECT_TRUE(is_clean(kRobustGlobals, body, {.guarantees = {Robustness::Zeros, Robustness::Zeros, true}}));
  EXPECT_FALSE(is_clean(kRobustGlobals, body, {.guarantees = {Robustness::Bounded, Robustness::Zeros, true}}));
  EXPECT_FALSE(is_clean(kRobustGlobals, body, {.guarantees = {Robustness::Zeros, Robustness::Bounded, true}}));
  EXPECT_FALSE(is_clean(kRobustGlobals, body, {.guarantees = {Robustness::Zeros, Robustness::Zeros, false}}));
  EXPECT_TRUE(is_clean(kHeapGlobals, "buffers[base & 3u].v = vec4(1);", {.least_descriptors = 4}));
  EXPECT_FALSE(is_clean(kHeapGlobals, "buffers[base & 4u].v = vec4(1);", {.least_descriptors = 4}));
}

TEST(Heaps, TheGuardKeepsTheirKindsApartOnlyInOurOwnRuns) {
  const ir::Context module(memory_shader(kHeapGlobals, "buffers[0].v = texelFetch(textures[0], ivec2(0), 0);"));
  const auto lacks_aliased = [&](bool is_ours) {
    const definedness::Report report =
        definedness::find_hazards(module, module.entry_points().front(), {.exact_sizes = is_ours});
    return std::ranges::count(report.findings, definedness::Hazard::MissingAliased, &definedness::Finding::hazard) > 0;
  };
  EXPECT_FALSE(lacks_aliased(true));
  EXPECT_TRUE(lacks_aliased(false));
}

TEST(Shortages, NameTheTexelsAndLevelsThatWouldDo) {
  const auto shortage = [](const char* body) {
    return testing::interpreted(memory_shader(kRobustGlobals, body)).fault.shortage;
  };
  EXPECT_EQ(shortage("u[0] = texelFetch(row, 4999).x;"), (Shortage{Shortage::Of::Size, {0, 3}, 80000}));
  EXPECT_EQ(shortage("u[0] = texelFetch(picture, ivec2(0), 2).x;"), (Shortage{Shortage::Of::Levels, {0, 2}, 3}));
  EXPECT_EQ(shortage("u[0] = uint(textureSize(picture, 3).x);"), (Shortage{Shortage::Of::Levels, {0, 2}, 4}));
  EXPECT_EQ(shortage("int before = -1; u[0] = data[before];"), std::nullopt);
}

TEST(ReferenceImages, AreResidentAndHaveSamplesOfTheirOwn) {
  const std::string sparse = "uvec4 v; int code = sparseTexelFetchARB(map, ivec2(1), 0, v);";
  EXPECT_EQ(robust_result(sparse + "u[0] = sparseTexelsResidentARB(code) ? v.y : 0u;"),
            robust_result("u[0] = texelFetch(map, ivec2(1), 0).y;"));
  EXPECT_EQ(robust_result(sparse + "u[0] = uint(code);"), "?");
  EXPECT_EQ(robust_result("u[0] = uint(texelFetch(samples, ivec2(63), 3) != texelFetch(samples, ivec2(63), 2));"), "1");
}

TEST(ReferenceQuads, AreSquaresOrRowsOfAWorkgroup) {
  const auto slope = [](const std::string& group) {
    const ir::Module module = testing::compiled(
        "#version 450\n#extension GL_NV_compute_shader_derivatives : require\nlayout(local_size_x = 4, local_size_y = "
        "4, " +
        group +
        ") in; layout(binding = 0) buffer B { float f[16]; };"
        "void main() { uint i = gl_LocalInvocationIndex; f[i] = dFdyFine(float(i * i)); }");
    return std::bit_cast<float>(testing::words_in(testing::interpreted(module))[6]);
  };
  EXPECT_EQ(slope("derivative_group_quadsNV"), 6 * 6 - 2 * 2);
  EXPECT_EQ(slope("derivative_group_linearNV"), 6 * 6 - 4 * 4);
}

TEST(ScalarLists, HoldALargeBufferAsItsPattern) {
  const ir::Module module = memory_shader(
      "struct S { vec3 v; int n[2]; }; layout(binding = 0) buffer B { uint head; S s[]; };", "head = 1u;");
  const Outcome outcome = testing::interpreted(module, {.buffers = {{{0, 0}, Bytes(16 + 32 * 1000 + 8)}}});
  const reflect::ScalarList& scalars = outcome.memories.front().scalars;
  ASSERT_EQ(scalars.size(), 1U + 5 * 1000 + 2);
  uint32_t at = 0;
  scalars.for_each([&](const Scalar& scalar) {
    const uint32_t offset = at == 0 ? 0 : 16 + (at - 1) / 5 * 32 + (at - 1) % 5 * 4;
    EXPECT_EQ(std::pair(scalar.offset, scalars[at].offset), std::pair(offset, offset));
    EXPECT_EQ(scalar.kind == Scalar::Kind::Float, at > 0 && (at - 1) % 5 < 3);
    ++at;
  });
  EXPECT_EQ(at, scalars.size());
}

TEST(ScalarLists, HoldAFixedArrayAtTheEndAsItsPatternToo) {
  const ir::Module module = memory_shader(
      "struct S { vec3 v; int n[2]; }; layout(binding = 0) buffer B { uint head; S s[1000]; };", "s[999].n[1] += 1;");
  const Outcome outcome = testing::interpreted(module);
  reflect::ScalarList scalars = outcome.memories.front().scalars;
  ASSERT_EQ(scalars.size(), 1U + 5 * 1000);
  EXPECT_EQ(scalars[scalars.size() - 1].offset, 16U + 32 * 999 + 16);
  EXPECT_LT(std::get<0>(scalars.parts()).size(), 20U);
  EXPECT_EQ(extent_of(outcome).decided, 1U);
}

}  // namespace
}  // namespace spvshrink::exec
