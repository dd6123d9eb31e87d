#pragma once

#include <bitset>
#include <vector>

#include "generate/core/options.h"
#include "generate/core/random.h"
#include "spirv/domains.h"

namespace spvshrink::generate {

// In the order of the table in features.cpp.
// clang-format off
enum class Feature : uint8_t {
  Fragment, Vertex,
  Int8, Int16, Int64, Floats, Float16, Float64, Vectors, Matrices, Arrays, Structs, EmptyStructs,
  Division, Shifts, BitFields, WideArithmetic, DotProducts, IntegerFunctions, FloatFunctions, Packing, Bitcasts,
  MixedSigns, NoWrap, SpecialFloats, RelaxedPrecision, SpecConstants, Undef, ScalarNulls, LogicalCopies, Names,
  Selections, Switches, Loops, LongLoops, Subscripts, Calls, EarlyReturns, Unreachable,
  Variables, MemoryCopies, Layouts, Storage8, Storage16, VariablePointers, Addresses,
  SharedMemory, Atomics, Atomics64, FloatAtomics, Subgroups, SubgroupRotation, SubgroupExtensions,
  Textures, Multisampling, StorageImages, SparseImages, Derivatives, Interpolation, Discards, Demotion,
  Always,  // Stands for what needs no feature.
};
// clang-format on

using FeatureSet = std::bitset<static_cast<size_t>(Feature::Always)>;

std::vector<std::string> names_of(const FeatureSet& features);
// Those that may declare it.
FeatureSet features_with(spv::Capability capability);

// What one shader may use.
class Features {
 public:
  Features(Random& random, const Options& options);

  bool has(Feature feature) const { return feature == Feature::Always || drawn_[static_cast<size_t>(feature)]; }
  // Whether it belongs to a feature that was drawn, and the options allow it.
  bool allows(spv::Capability capability) const;
  uint32_t version() const { return version_; }
  const FeatureSet& drawn() const { return drawn_; }

 private:
  FeatureSet drawn_;
  std::vector<spv::Capability> capabilities_ = {spv::Capability::Shader, spv::Capability::Matrix};
  uint32_t version_;
};

// The feature that an operation belongs to, whatever its types.
Feature feature_of(spirv::Operation operation);

// A loop of more rounds than this is a long one.
constexpr uint32_t kMostShortRounds = 255;

}  // namespace spvshrink::generate
