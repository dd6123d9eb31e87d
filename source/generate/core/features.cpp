#include "generate/core/features.h"

#include <array>

#include "generate/core/grammar.h"
#include "ir/module.h"

namespace spvshrink::generate {
namespace {

using spirv::Trait;

enum class Stages : uint8_t { All, Compute, Fragment };

struct FeatureRow {
  std::string_view name;
  double chance;
  Stages stages = Stages::All;
  Feature needs = Feature::Always;
  uint32_t least_minor = 0;  // Of the version of SPIR-V.
  // The feature needs the first and may use the others. Matrix, which is zero, fills the rest.
  std::array<spv::Capability, 8> capabilities = {};
};

// clang-format off
constexpr auto kFeatures = [] {
  using enum spv::Capability;
  using enum Stages;
  using F = Feature;
  return std::to_array<FeatureRow>({
      {"fragment", 0.08},
      {"vertex", 0.08},
      {"int8", 0.25, All, F::Always, 0, {Int8}},
      {"int16", 0.25, All, F::Always, 0, {Int16}},
      {"int64", 0.35, All, F::Always, 0, {Int64}},
      {"floats", 0.5},
      {"float16", 0.3, All, F::Floats, 0, {Float16}},
      {"float64", 0.3, All, F::Floats, 0, {Float64}},
      {"vectors", 0.6},
      {"matrices", 0.4, All, F::Floats},
      {"arrays", 0.45},
      {"structs", 0.45},
      {"empty-structs", 0.3, All, F::Structs},
      {"division", 0.7},
      {"shifts", 0.6},
      {"bit-fields", 0.4},
      {"wide-arithmetic", 0.3},
      {"dot-products", 0.15, All, F::Vectors, 0,
       {DotProduct, DotProductInputAll, DotProductInput4x8Bit, DotProductInput4x8BitPacked}},
      {"integer-functions", 0.5},
      {"float-functions", 0.6, All, F::Floats},
      {"packing", 0.3, All, F::Floats},
      {"bitcasts", 0.5},
      {"mixed-signs", 0.6},
      {"no-wrap", 0.25, All, F::Always, 4},
      {"special-floats", 0.2, Compute, F::Floats, 0, {SignedZeroInfNanPreserve}},
      {"relaxed-precision", 0.15, All, F::Floats},
      {"spec-constants", 0.3},
      {"undef", 0.2},
      {"scalar-nulls", 0.3},
      {"logical-copies", 0.6, All, F::Always, 4},
      {"names", 0.35},
      {"selections", 0.65},
      {"switches", 0.35},
      {"loops", 0.55},
      {"long-loops", 0.05, Compute, F::Loops},
      {"subscripts", 0.3, Compute, F::Loops},
      {"calls", 0.4},
      {"early-returns", 0.4},
      {"unreachable", 0.25},
      {"variables", 0.6},
      {"memory-copies", 0.4},
      {"layouts", 0.4},
      {"storage8", 0.5, All, F::Int8, 3, {StorageBuffer8BitAccess, UniformAndStorageBuffer8BitAccess}},
      {"storage16", 0.4, All, F::Layouts, 3, {StorageBuffer16BitAccess, UniformAndStorageBuffer16BitAccess}},
      {"variable-pointers", 0.15, Compute, F::Always, 3, {VariablePointersStorageBuffer, VariablePointers}},
      {"addresses", 0.12, Compute, F::Always, 3, {PhysicalStorageBufferAddresses}},
      {"shared-memory", 0.2, Compute},
      {"atomics", 0.2, Compute},
      {"atomics64", 0.4, Compute, F::Atomics, 0, {Int64Atomics}},
      {"float-atomics", 0.3, Compute, F::Atomics, 0, {AtomicFloat32AddEXT, AtomicFloat32MinMaxEXT}},
      {"subgroups", 0.2, Compute, F::Always, 3,
       {GroupNonUniform, GroupNonUniformVote, GroupNonUniformArithmetic, GroupNonUniformBallot, GroupNonUniformShuffle,
        GroupNonUniformShuffleRelative, GroupNonUniformClustered, GroupNonUniformQuad}},
      {"subgroup-rotation", 0.25, Compute, F::Subgroups, 3, {GroupNonUniformRotateKHR}},
      {"subgroup-extensions", 0.25, Compute, F::Subgroups, 3, {SubgroupBallotKHR, SubgroupVoteKHR}},
      {"textures", 0.15, All, F::Always, 0, {ImageQuery, Sampled1D, SampledBuffer}},
      {"multisampling", 0.1, All, F::Textures},
      {"storage-images", 0.1, Compute, F::Always, 0, {ImageQuery, Image1D, ImageBuffer}},
      {"sparse-images", 0.2, All, F::Always, 0, {SparseResidency}},
      {"derivatives", 0.6, Fragment, F::Always, 0, {DerivativeControl}},
      {"interpolation", 0.25, Fragment, F::Always, 0, {InterpolationFunction}},
      {"discards", 0.4, Fragment},
      {"demotion", 0.3, Fragment, F::Always, 0, {DemoteToHelperInvocation}},
  });
}();
// clang-format on
static_assert(kFeatures.size() == static_cast<size_t>(Feature::Always));

constexpr uint32_t kNewestMinor = 6;

uint32_t drawn_version(Random& random, uint32_t highest) {
  const auto minor = random.one_of<uint32_t>({0, 3, 3, 4, 5, 5, kNewestMinor, kNewestMinor});
  return ir::spirv_version(1, highest == 0 ? minor : std::min(minor, highest >> 8 & 0xFF));
}

// clang-format off
Feature feature_of_function(GLSLstd450 function) {
  switch (function) {
    case GLSLstd450PackSnorm4x8: case GLSLstd450PackUnorm4x8: case GLSLstd450PackSnorm2x16: case GLSLstd450PackUnorm2x16:
    case GLSLstd450PackHalf2x16: case GLSLstd450PackDouble2x32: case GLSLstd450UnpackSnorm2x16:
    case GLSLstd450UnpackUnorm2x16: case GLSLstd450UnpackHalf2x16: case GLSLstd450UnpackSnorm4x8:
    case GLSLstd450UnpackUnorm4x8: case GLSLstd450UnpackDouble2x32: return Feature::Packing;
    default: break;
  }
  if (spirv::traits_of(spirv::code(function)).has(Trait::Observes)) return Feature::Interpolation;
  return is_for_integers(spirv::code(function)) ? Feature::IntegerFunctions : Feature::FloatFunctions;
}

Feature feature_of_opcode(spv::Op opcode) {
  using enum spv::Op;
  switch (opcode) {
    case OpUDiv: case OpSDiv: case OpUMod: case OpSRem: case OpSMod: case OpFDiv: case OpFRem: case OpFMod:
      return Feature::Division;
    case OpShiftLeftLogical: case OpShiftRightLogical: case OpShiftRightArithmetic: return Feature::Shifts;
    case OpBitFieldInsert: case OpBitFieldSExtract: case OpBitFieldUExtract: case OpBitReverse: case OpBitCount:
      return Feature::BitFields;
    case OpIAddCarry: case OpISubBorrow: case OpUMulExtended: case OpSMulExtended: return Feature::WideArithmetic;
    case OpSDot: case OpUDot: case OpSUDot: case OpSDotAccSat: case OpUDotAccSat: case OpSUDotAccSat:
      return Feature::DotProducts;
    case OpBitcast: return Feature::Bitcasts;
    case OpTypeFloat: return Feature::Floats;
    case OpTypeVector: return Feature::Vectors;
    case OpTypeMatrix: return Feature::Matrices;
    case OpUndef: return Feature::Undef;
    case OpCopyLogical: return Feature::LogicalCopies;
    case OpName: case OpMemberName: return Feature::Names;
    case OpSwitch: return Feature::Switches;
    case OpLoopMerge: return Feature::Loops;
    case OpFunctionCall: return Feature::Calls;
    case OpUnreachable: return Feature::Unreachable;
    case OpArrayLength: return Feature::Layouts;
    case OpCopyMemory: return Feature::MemoryCopies;
    case OpImageRead: case OpImageWrite: case OpImageTexelPointer: return Feature::StorageImages;
    case OpKill: case OpTerminateInvocation: return Feature::Discards;
    default: break;
  }
  const spirv::Traits traits = spirv::traits_of(opcode);
  if (traits.has(Trait::SpecConstant)) return Feature::SpecConstants;
  if (traits.has(Trait::Atomic)) return Feature::Atomics;
  if (traits.has(Trait::Texture)) return Feature::Textures;
  return traits.has(Trait::Derivative) ? Feature::Derivatives : Feature::Always;
}
// clang-format on

}  // namespace

Features::Features(Random& random, const Options& options) : version_(drawn_version(random, options.spirv_version)) {
  const auto is_supported = [&](spv::Capability capability) {
    return capability == spv::Capability::Matrix || !options.allows || options.allows(capability);
  };
  for (size_t at = 0; at < kFeatures.size(); ++at) {
    const FeatureRow& row = kFeatures[at];
    const auto weight = options.weights.find(row.name);
    const bool is_wanted = random.chance(row.chance * (weight != options.weights.end() ? weight->second : 1));
    const bool is_fragment = has(Feature::Fragment);
    const bool fits_stage = row.stages == Stages::Compute    ? !is_fragment && !has(Feature::Vertex)
                            : row.stages == Stages::Fragment ? is_fragment
                                                             : !is_fragment || Feature(at) != Feature::Vertex;
    drawn_[at] = is_wanted && fits_stage && has(row.needs) && version_ >= ir::spirv_version(1, row.least_minor) &&
                 is_supported(row.capabilities.front());
    for (const spv::Capability capability : row.capabilities)
      if (drawn_[at] && !allows(capability) && is_supported(capability)) capabilities_.push_back(capability);
  }
}

bool Features::allows(spv::Capability capability) const { return std::ranges::count(capabilities_, capability) > 0; }

std::vector<std::string> names_of(const FeatureSet& features) {
  std::vector<std::string> found;
  for (size_t at = 0; at < kFeatures.size(); ++at)
    if (features[at]) found.emplace_back(kFeatures[at].name);
  return found;
}

FeatureSet features_with(spv::Capability capability) {
  FeatureSet found;
  for (size_t at = 0; at < kFeatures.size(); ++at)
    found[at] = capability != spv::Capability::Matrix && std::ranges::count(kFeatures[at].capabilities, capability) > 0;
  return found;
}

Feature feature_of(spirv::Operation operation) {
  if (!spirv::traits_of(operation).has(Trait::Known)) return Feature::Always;
  return operation >= spirv::kGlsl ? feature_of_function(static_cast<GLSLstd450>(operation - spirv::kGlsl))
                                   : feature_of_opcode(static_cast<spv::Op>(operation));
}

std::span<const std::string_view> feature_names() {
  static constexpr auto kNames = [] {
    std::array<std::string_view, kFeatures.size()> names;
    for (size_t at = 0; at < names.size(); ++at) names[at] = kFeatures[at].name;
    return names;
  }();
  return kNames;
}

}  // namespace spvshrink::generate
