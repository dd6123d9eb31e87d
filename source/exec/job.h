#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "exec/image_shape.h"
#include "ir/validator.h"

// What goes into a run. A job is one dispatch or one draw. It may leave nearly everything open, which is then generated
// and seeded, or state everything, as the jobs of an Amber script do. `Setup` (exec/pipeline/setup.h) makes the first
// kind into the second, so an executor needs to know only what is stated here.
namespace spvshrink::exec {

using Bytes = std::vector<uint8_t>;

using reflect::DescriptorKind, reflect::Model, reflect::Resource, reflect::Scalar, reflect::Shader;

// Where a buffer or image is bound.
struct Slot {
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t element = 0;  // In an array of descriptors.
  uint32_t view = 0;     // As `Resource::view`.

  // That of the array's first element.
  Slot array() const { return {set, binding, 0, view}; }

  friend auto operator<=>(const Slot&, const Slot&) = default;
};

inline Slot slot_of(const Resource& resource, uint32_t element = 0) {
  return {resource.set, resource.binding, element, resource.view};
}

// The memories behind device addresses (addresses.h) are in a set that no descriptor can have. For an address in the
// push constants, the number is its offset there.
constexpr uint32_t kAddressSet = UINT32_MAX - 3;
constexpr Slot addressed_slot(uint32_t number) { return {kAddressSet, number}; }
constexpr Slot kPushSlot = {UINT32_MAX};

// Eight bytes that hold a device address.
struct HeldAddress {
  Slot holder;  // It may be kPushSlot.
  uint32_t offset = 0;
  std::optional<uint32_t> target;  // The number of the memory that it points to. Without one it is null.
};

// Vertex attributes and attachments are memories too, in two sets that no descriptor can have.
constexpr uint32_t kAttributeSet = UINT32_MAX - 2;
constexpr uint32_t kAttachmentSet = UINT32_MAX - 1;
constexpr Slot attribute_slot(uint32_t location) { return {kAttributeSet, location}; }
constexpr Slot colour_slot(uint32_t location) { return {kAttachmentSet, location}; }
constexpr Slot kDepthSlot = {kAttachmentSet, UINT32_MAX};
constexpr Slot kStencilSlot = {kAttachmentSet, UINT32_MAX, 1};  // Of R8_UINT. It is one attachment with the depth.

// Such as "0:1", "0:1[2]", "0:1[2]/19" with a view, "@8" behind an address, or "output 0".
inline std::string slot_name(Slot slot) {
  const std::string number = std::to_string(slot.binding);
  if (slot.set == kAddressSet) return "@" + number;
  if (slot.set == kAttributeSet) return "attribute " + number;
  if (slot == kStencilSlot) return "stencil";
  if (slot.set == kAttachmentSet) return slot == kDepthSlot ? "depth" : "output " + number;
  return std::to_string(slot.set) + ":" + number + (slot.element > 0 ? "[" + std::to_string(slot.element) + "]" : "") +
         (slot.view > 0 ? "/" + std::to_string(slot.view) : "");
}

// This and the enumerations of `Sampler` are in Vulkan's order, and mean what they mean there.
enum class CompareOp : uint8_t { Never, Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always };

// It takes the nearest mip level, and has no bias and no anisotropy.
struct Sampler {
  enum class Address : uint8_t { Repeat, MirroredRepeat, ClampToEdge, ClampToBorder, MirrorClampToEdge };
  enum class Border : uint8_t { TransparentBlack, IntTransparentBlack, Black, IntBlack, White, IntWhite };

  bool magnifies_linearly = false;  // Otherwise it takes the nearest texel.
  bool minifies_linearly = false;
  std::array<Address, 3> address = {};
  Border border = Border::TransparentBlack;
  float min_lod = 0;
  float max_lod = 0;
  bool unnormalized = false;
  std::optional<CompareOp> compare;

  bool operator==(const Sampler&) const = default;
};

// Says that a buffer's contents are a range of a larger buffer, from `offset` on, which is 0 for a texel buffer. Ranges
// of one buffer that overlap are the same memory: they start with equal bytes, and a write to one is a write to the
// other.
struct Window {
  uint32_t buffer = 0;  // Any number that tells buffers apart.
  uint32_t offset = 0;
};

struct DepthTest {
  CompareOp passes = CompareOp::Always;
  bool writes = true;
  bool clamps = true;  // Depth is clamped to [0, 1], and the near and far planes do not clip.
};

// What a draw has beyond plain triangles. Only a device runs such a draw, which may also have tessellation and geometry
// stages and a stencil.
struct DrawExtras {
  std::string first;  // One of them in words, for whoever declines the draw.
  // As JSON text, members of a graphics pipeline (pipeline/description.h) that take the place of the usual ones.
  // It has no scissor, so that the picture's size may change.
  std::string state;
  std::vector<uint32_t> indices;  // If there are any, one for each vertex. `Draw::first_vertex` is added to them.
  uint32_t index_size = 4;
  uint32_t first_instance = 0;
  uint32_t instances = 1;
  std::vector<uint32_t> instance_attributes;  // The locations that have a texel for each instance.

  bool is_per_instance(uint32_t location) const { return std::ranges::count(instance_attributes, location) > 0; }
};

// One instance of filled triangles, none culled, drawn to `Inputs::size` pixels of one sample each. The viewport is all
// of them, with depths from 0 to 1; counter-clockwise is the front. There is no blending, stencil or depth bias, and an
// attachment keeps its contents wherever nothing is written. Without a fragment stage nothing is rasterized.
//
// The attributes and attachments are those that `Inputs::images` has. An attribute is a row of one texel for each
// vertex from number 0 on; channels that its format lacks read as (0, 0, 0, 1). An attachment is 2D, of the draw's
// size.
struct Draw {
  bool is_strip = true;  // Otherwise a list.
  uint32_t first_vertex = 0;
  uint32_t vertices = 4;
  // By location, the channels that are written, with red in bit 0. Without an entry all are.
  std::map<uint32_t, uint8_t> write_masks;
  std::optional<DepthTest> depth;  // It needs an attachment in `kDepthSlot`.
  std::optional<DrawExtras> extras;

  // How many texels the attribute at this location must have.
  uint64_t attribute_length(uint32_t location) const {
    if (extras && extras->is_per_instance(location)) return uint64_t{extras->first_instance} + extras->instances;
    const bool has_indices = extras && !extras->indices.empty();
    return first_vertex + (has_indices ? uint64_t{std::ranges::max(extras->indices)} + 1 : vertices);
  }
};

// What a dispatch asks of its subgroups, as in VK_EXT_subgroup_size_control.
struct SubgroupControl {
  static constexpr uint32_t kSmallest = UINT32_MAX - 1;
  static constexpr uint32_t kLargest = UINT32_MAX;
  static constexpr const char* kFullFlag = "VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT";

  bool full = false;
  bool may_vary = false;
  uint32_t size = 0;  // If any will do, 0.
};

struct ByteSpan {
  uint32_t offset = 0;
  uint32_t end = 0;
};

// Lets a run leave undefined values in its outputs, where they count as undecided.
struct UndefinedValues {
  std::optional<std::map<Slot, std::vector<ByteSpan>>> only_within;
};

// How what a job leaves open is set up, where that differs from a seeded run.
struct Staging {
  // A fragment shader alone gets its input at location N from attribute N + 1, so that `buffers` can give it.
  bool varyings_are_attributes = false;
  bool draws_one_pixel = false;     // The rectangle covers only the first, so no two fragments race.
  bool is_mirrored = false;         // Its left and right corners change places, so its triangles face the other way.
  bool records_depth = false;       // Of a shader that has no colours, so that its discards show.
  bool samples_all_levels = false;  // With the samplers that are not given.
};

struct Inputs {
  uint64_t seed = 0;
  std::array<uint32_t, 3> groups = {1, 1, 1};
  // What is not given is filled from the seed; what the shader does not use is ignored. The contents of element 0 also
  // serve the other elements of an array that have none of their own.
  std::map<Slot, Bytes> buffers;
  std::optional<Bytes> push;
  std::map<uint32_t, std::string> spec;        // By SpecId, as text that is read as the constant's type.
  std::chrono::duration<double> timeout{30};   // For the device to execute the shader.
  bool validate = true;                        // Drivers may do anything with an invalid module.
  ir::ValidatorWorkers* validators = nullptr;  // Optional. A remote executor is a worker itself, and needs none.
  uint32_t subgroup_size = 8;                  // For the reference. A device has its own.
  // For the reference: go on as devices tend to, past races, accesses out of bounds, operands outside a domain and
  // undefined outputs. What they touch is undecided.
  bool endures_undefined = false;
  uint64_t step_limit = UINT64_MAX;  // For the reference. A step is one instruction of one invocation.

  // The shapes of images and texel buffers, where they are not to follow from the shader's types. Element 0 serves the
  // others, here and for samplers.
  std::map<Slot, ImageShape> images;
  std::map<Slot, Sampler> samplers;  // Read them through `sampler_at`.
  std::map<Slot, Window> windows;
  std::array<uint32_t, 2> size = {};  // Of a draw, in pixels. Without one, only a compute shader runs.
  std::optional<Draw> draw;           // Without it, `Setup` makes one that fits a vertex or fragment shader.
  SubgroupControl subgroups;
  // Vulkan's names of features and extensions that a device must have, besides what the modules declare. Only those of
  // guarantees.h change what a shader computes.
  std::vector<std::string> features;

  // How many descriptors a runtime array of them has, by `Slot::array`. Without an entry it has enough for the module's
  // constant indices and offsets. On a device, each must be valid, so all are filled.
  std::map<Slot, uint32_t> descriptor_counts;
  // Where the addresses are, whatever `buffers` and `push` have there. If it is empty, they are found from the shaders,
  // and addresses.h says what may be given in their places.
  std::vector<HeldAddress> addresses;

  std::optional<UndefinedValues> undefined_values;  // For the reference.
  Staging staging;
};

struct Stage {
  ir::Words words;
  // If it is empty, a module to execute must have one entry point, and one to compile gives all that it has.
  std::string entry;
  reflect::SpecValues spec;  // For this stage alone. They win over those of the inputs.
};

// What a driver is asked about the pipelines that it has built.
enum class Insight : uint8_t { None, Statistics, Listings };

// How sure it must be that described pipelines are right, before a driver gets them.
enum class Caution : uint8_t {
  Screening,   // Only what is cheap is checked.
  AsRecorded,  // Also built is what games get away with: invalid modules, misfits, too many samples.
  Full,        // So a failure is the driver's.
};

struct Job {
  // The shader under test, then other stages of its pipeline. What a pipeline still lacks is generated.
  std::vector<Stage> stages;
  Inputs inputs;
  bool compile_only = false;
  // These are for a job that is only compiled. The first is a `pipeline::Description` as text. With it, the pipelines
  // are built just as it says, and all that counts of the stages is their words.
  std::string pipelines;
  Insight insight = Insight::None;
  Caution caution = Caution::Full;
};

}  // namespace spvshrink::exec
