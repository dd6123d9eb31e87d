#include "exec/seeding.h"

#include <fmt/core.h>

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

class Seeder {
 public:
  Seeder(const Shader& shader, const Inputs& inputs) : shader_(shader), layout_(shader.layout), inputs_(inputs) {}

  Memory memory_for(const Resource& resource, uint32_t element) {
    Memory memory{{resource.set, resource.binding, element}, resource.name, resource.writable()};
    auto found = inputs_.buffers.find(memory.slot);
    if (found == inputs_.buffers.end()) found = inputs_.buffers.find({resource.set, resource.binding});
    const Bytes* given = found != inputs_.buffers.end() ? &found->second : nullptr;
    const uint64_t size =
        resource.is_block() ? describe_block(resource, given, memory) : describe_image(resource, given, memory);
    const Integers integers = resource.kind == DescriptorKind::UniformBuffer ? Integers::Small : Integers::Any;
    memory.before =
        given != nullptr ? *given : seeded_contents(inputs_.seed, memory.slot, size, memory.scalars, integers);
    return memory;
  }

  Bytes push_constants() {
    const ir::Id blocks[] = {shader_.push_block};
    const uint64_t size = seeded(layout_.buffer_size(blocks));
    if (!inputs_.push)
      return seeded_contents(inputs_.seed, {UINT32_MAX}, size, layout_.scalars(blocks, size), Integers::Small);
    Bytes push = *inputs_.push;
    if (push.size() < layout_.size_of(shader_.push_block))
      fail(fmt::format("the push constants have {} bytes, and the shader's block needs {}", push.size(),
                       layout_.size_of(shader_.push_block)));
    push.resize(size);
    return push;
  }

 private:
  uint64_t seeded(uint64_t bytes) {
    seeded_bytes_ += bytes;
    if (seeded_bytes_ > kMostSeededBytes)
      unsupported(fmt::format("the shader's resources are larger than {} MiB", kMostSeededBytes >> 20));
    return bytes;
  }

  // Both list the memory's scalars and return its size.
  uint64_t describe_block(const Resource& resource, const Bytes* given, Memory& memory) {
    const uint64_t size = given != nullptr ? given->size() : seeded(layout_.buffer_size(resource.types));
    uint64_t least = 1;
    for (const ir::Id block : resource.types) least = std::max(least, layout_.size_of(block));
    if (size < least)
      fail(fmt::format("the buffer for {}:{} has {} bytes, and the shader's block needs {}", resource.set,
                       resource.binding, size, least));
    memory.scalars = layout_.scalars(resource.types, size);
    return size;
  }

  uint64_t describe_image(const Resource& resource, const Bytes* given, Memory& memory) {
    ImageShape& shape = memory.image.emplace(image_shape(shader_.module, resource));
    const TexelFormat& format = shape.format;
    const uint64_t size = given != nullptr ? given->size() : seeded(shape.texels() * format.size());
    if (resource.is_texel_buffer()) shape.extent[0] = static_cast<uint32_t>(size / format.size());
    if (size == 0 || size != shape.texels() * format.size())
      fail(fmt::format("the contents for {}:{} have {} bytes, and it takes {} texels of {} bytes", resource.set,
                       resource.binding, size, resource.is_texel_buffer() ? "whole" : std::to_string(shape.texels()),
                       format.size()));
    for (uint32_t offset = 0; offset < size; offset += format.channel_size)
      memory.scalars.push_back({offset, format.channel_size, format.kind});
    return size;
  }

  const Shader& shader_;
  const reflect::BlockLayout& layout_;
  const Inputs& inputs_;
  uint64_t seeded_bytes_ = 0;
};

}  // namespace

Outcome initial_state(const Shader& shader, const Inputs& inputs) {
  if (ir::has_capability(shader.module, spv::Capability::PhysicalStorageBufferAddresses))
    unsupported("buffer device addresses cannot be filled in; --compile-only works");
  Seeder seeder(shader, inputs);
  Outcome state;
  for (const Resource& resource : shader.resources) {
    if (resource.kind == DescriptorKind::AccelerationStructure)
      unsupported("acceleration structures cannot be filled in; --compile-only works");
    for (uint32_t element = 0; resource.kind != DescriptorKind::Sampler && element < resource.count; ++element)
      state.memories.push_back(seeder.memory_for(resource, element));
  }
  if (shader.push_block != ir::Id::None) state.push = seeder.push_constants();
  return state;
}

}  // namespace spvshrink::exec
