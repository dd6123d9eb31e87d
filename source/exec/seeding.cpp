#include "exec/seeding.h"

#include <fmt/core.h>

#include <utility>

#include "exec/refusal.h"
#include "ir/queries.h"
#include "support/float_bits.h"
#include "support/hash.h"

namespace spvshrink::exec {
namespace {

// For all of a run's seeded contents together.
constexpr uint64_t kMostSeededBytes = uint64_t{256} << 20;

// Integers that a shader only reads tend to be counts and indices, and mean little unless they are small.
enum class Integers : uint8_t { Any, Small };

void store_bits(Bytes& bytes, const Scalar& scalar, uint64_t bits) {
  for (size_t byte = 0; byte < scalar.size; ++byte)
    bytes[scalar.offset + byte] = static_cast<uint8_t>(bits >> 8 * byte);
}

// Floats are multiples of 1/16 in [-8, 8), which every width holds exactly; small integers are 0 to 15.
Bytes seeded_contents(uint64_t seed, Slot slot, size_t size, std::span<const Scalar> scalars, Integers integers) {
  const uint32_t where[] = {slot.set, slot.binding, slot.element};
  const uint64_t stream = hash_combine(hash_words(where), seed);
  Bytes bytes(size);
  for (size_t offset = 0; offset < size; offset += 8) {
    const auto width = static_cast<uint8_t>(std::min<size_t>(8, size - offset));
    store_bits(bytes, {static_cast<uint32_t>(offset), width}, hash_combine(stream, offset));
  }
  for (const Scalar& scalar : scalars) {
    const uint8_t random = bytes[scalar.offset];
    if (scalar.kind == Scalar::Kind::Float) {
      store_bits(bytes, scalar, float_to_bits((random - 128) / 16.0, scalar.size * 8U));
    } else if (integers == Integers::Small) {
      store_bits(bytes, scalar, random % 16);
    }
  }
  return bytes;
}

// The slot's entry, or else that of the first element of its array.
template <typename Value>
const Value* given_at(const std::map<Slot, Value>& values, Slot slot) {
  auto found = values.find(slot);
  if (found == values.end()) found = values.find({slot.set, slot.binding});
  return found != values.end() ? &found->second : nullptr;
}

class Seeder {
 public:
  explicit Seeder(const Inputs& inputs) : inputs_(inputs) {}

  Memory memory_for(const Shader& shader, const Resource& resource, uint32_t element) {
    Memory memory{{resource.set, resource.binding, element}, resource.name, resource.writable()};
    const Bytes* given = given_at(inputs_.buffers, memory.slot);
    if (!resource.is_block()) memory.image = shape_for(shader, resource, memory.slot);
    const uint64_t size =
        resource.is_block() ? describe_block(shader.layout, resource, given, memory) : describe_image(given, memory);
    fill(memory, given, size, resource.kind == DescriptorKind::UniformBuffer ? Integers::Small : Integers::Any);
    return memory;
  }

  Memory attribute_or_attachment(Slot slot, const ImageShape& shape) {
    Memory memory{.slot = slot, .writable = slot.set == kAttachmentSet, .image = shape};
    const Bytes* given = given_at(inputs_.buffers, slot);
    fill(memory, given, describe_image(given, memory), Integers::Small);
    return memory;
  }

  // The stages share one range, and where their blocks overlap the last decides what is seeded.
  void add_push_constants(const Shader& shader, Bytes& push) {
    const ir::Id blocks[] = {shader.push_block};
    const uint64_t size = std::max<uint64_t>(seeded(shader.layout.buffer_size(blocks)), push.size());
    if (inputs_.push) {
      const uint64_t least = shader.layout.size_of(shader.push_block);
      if (inputs_.push->size() < least)
        fail(fmt::format("the push constants have {} bytes, and the shader's block needs {}", inputs_.push->size(),
                         least));
      push = *inputs_.push;
      return push.resize(size);
    }
    const std::vector<Scalar> scalars = shader.layout.scalars(blocks, size);
    const Bytes earlier =
        std::exchange(push, seeded_contents(inputs_.seed, {UINT32_MAX}, size, scalars, Integers::Small));
    const Bytes own = push;
    std::copy(earlier.begin(), earlier.end(), push.begin());
    for (const Scalar& scalar : scalars) std::copy_n(&own[scalar.offset], scalar.size, &push[scalar.offset]);
  }

 private:
  uint64_t seeded(uint64_t bytes) {
    seeded_bytes_ += bytes;
    if (seeded_bytes_ > kMostSeededBytes)
      unsupported(fmt::format("the shader's resources are larger than {} MiB", kMostSeededBytes >> 20));
    return bytes;
  }

  void fill(Memory& memory, const Bytes* given, uint64_t size, Integers integers) const {
    memory.before =
        given != nullptr ? *given : seeded_contents(inputs_.seed, memory.slot, size, memory.scalars, integers);
  }

  ImageShape shape_for(const Shader& shader, const Resource& resource, Slot slot) const {
    if (const ImageShape* given = given_at(inputs_.images, slot)) return *given;
    ImageShape shape = image_shape(shader.module, resource);
    if (resource.kind == DescriptorKind::InputAttachment) shape.extent = {inputs_.size[0], inputs_.size[1], 1};
    return shape;
  }

  // Both list the memory's scalars and return its size.
  uint64_t describe_block(const reflect::BlockLayout& layout, const Resource& resource, const Bytes* given,
                          Memory& memory) {
    const uint64_t size = given != nullptr ? given->size() : seeded(layout.buffer_size(resource.types));
    uint64_t least = 1;
    for (const ir::Id block : resource.types) least = std::max(least, layout.size_of(block));
    if (size < least)
      fail(fmt::format("the buffer for {}:{} has {} bytes, and the shader's block needs {}", resource.set,
                       resource.binding, size, least));
    memory.scalars = layout.scalars(resource.types, size);
    return size;
  }

  uint64_t describe_image(const Bytes* given, Memory& memory) {
    ImageShape& shape = *memory.image;
    const TexelFormat& format = shape.format;
    const bool is_row = shape.dim == spv::Dim::Buffer;
    const uint64_t size = given != nullptr ? given->size() : seeded(shape.texels() * format.size());
    if (is_row) shape.extent[0] = static_cast<uint32_t>(size / format.size());
    if (size == 0 || size != shape.texels() * format.size())
      fail(fmt::format("the contents for {} have {} bytes, and it takes {} texels of {} bytes", slot_name(memory.slot),
                       size, is_row ? "whole" : std::to_string(shape.texels()), format.size()));
    for (uint32_t offset = 0; offset < size; offset += format.channel_size)
      memory.scalars.push_back({offset, format.channel_size, format.kind});
    return size;
  }

  const Inputs& inputs_;
  uint64_t seeded_bytes_ = 0;
};

}  // namespace

Outcome initial_state(const Shader& shader, const Inputs& inputs) {
  const Shader* const shaders[] = {&shader};
  return initial_state(shaders, inputs);
}

Outcome initial_state(std::span<const Shader* const> shaders, const Inputs& inputs) {
  Seeder seeder(inputs);
  Outcome state;
  std::map<Slot, Memory> memories;
  for (const Shader* shader : shaders) {
    if (ir::has_capability(shader->module, spv::Capability::PhysicalStorageBufferAddresses))
      unsupported("buffer device addresses cannot be filled in; --compile-only works");
    for (const Resource& resource : shader->resources) {
      if (resource.kind == DescriptorKind::AccelerationStructure)
        unsupported("acceleration structures cannot be filled in; --compile-only works");
      for (uint32_t element = 0; resource.kind != DescriptorKind::Sampler && element < resource.count; ++element) {
        Memory memory = seeder.memory_for(*shader, resource, element);
        // Of two stages on one binding, the one that sees more of it decides.
        Memory& kept = memories[memory.slot];
        if (memory.before.size() >= kept.before.size()) kept = std::move(memory);
      }
    }
    if (shader->push_block != ir::Id::None) seeder.add_push_constants(*shader, state.push);
  }
  for (const auto& [slot, shape] : inputs.images)
    if (inputs.draw && slot.set >= kAttributeSet) memories[slot] = seeder.attribute_or_attachment(slot, shape);
  for (auto& [slot, memory] : memories) state.memories.push_back(std::move(memory));
  return state;
}

Sampler sampler_at(const Resource& resource, uint32_t element, const Inputs& inputs) {
  if (const Sampler* given = given_at(inputs.samplers, {resource.set, resource.binding, element})) return *given;
  return {.compare = resource.compares ? std::optional(CompareOp::Less) : std::nullopt};
}

}  // namespace spvshrink::exec
