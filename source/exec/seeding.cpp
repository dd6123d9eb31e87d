#include "exec/seeding.h"

#include <fmt/core.h>

#include <utility>

#include "exec/addresses.h"
#include "exec/refusal.h"
#include "ir/queries.h"
#include "reflect/heap_size.h"
#include "support/float_bits.h"
#include "support/hash.h"

namespace spvshrink::exec {
namespace {

// For all of a run's seeded contents together.
constexpr uint64_t kMostSeededBytes = uint64_t{256} << 20;
constexpr uint32_t kMostDescriptors = 1 << 16;

// Integers that a shader only reads tend to be counts and indices, and mean little unless they are small.
enum class Integers : uint8_t { Any, Small };

void store_bits(uint8_t* bytes, size_t size, uint64_t bits) {
  for (size_t byte = 0; byte < size; ++byte) bytes[byte] = static_cast<uint8_t>(bits >> 8 * byte);
}

// Floats are multiples of 1/16 in [-8, 8), which every width holds exactly; small integers are 0 to 15.
Bytes seeded_contents(uint64_t seed, Slot slot, size_t size, const reflect::ScalarList& scalars, Integers integers) {
  const uint32_t where[] = {slot.set, slot.binding, slot.element};
  const uint64_t stream = hash_combine(hash_words(where), seed);
  Bytes bytes((size + 7) / 8 * 8);
  uint8_t* const data = bytes.data();
  for (size_t offset = 0; offset < size; offset += 8) store_bits(data + offset, 8, hash_combine(stream, offset));
  std::array<std::array<uint64_t, 256>, 3> floats = {};  // By size and byte, as far as they have come up.
  scalars.for_each([&](const Scalar& scalar) {
    const uint8_t random = data[scalar.offset];
    if (scalar.kind == Scalar::Kind::Float) {
      uint64_t& bits = floats[scalar.size / 4][random];
      if (bits == 0) bits = float_to_bits((random - 128) / 16.0, scalar.size * 8U);
      store_bits(data + scalar.offset, scalar.size, bits);
    } else if (integers == Integers::Small) {
      store_bits(data + scalar.offset, scalar.size, random % 16);
    }
  });
  bytes.resize(size);
  return bytes;
}

// For pointers that move through a memory. Floats go first, since arbitrary bits make poor ones.
reflect::ScalarList array_of_any(const reflect::BlockLayout& layout, std::span<const ir::Id> types, uint64_t size) {
  reflect::ScalarList best;
  for (const ir::Id type : types) {
    const uint64_t stride = layout.size_of(type);
    const reflect::ScalarList one = layout.scalars({&type, 1}, std::min(stride, size));
    if (!one.empty() && (best.empty() || one.front().kind == Scalar::Kind::Float))
      best = {std::vector<Scalar>(one.begin(), one.end()), one.size(), static_cast<uint32_t>(stride), size};
  }
  return best;
}

// The slot's entry, or else that of the first element of its array.
template <typename Value>
const Value* given_at(const std::map<Slot, Value>& values, Slot slot) {
  auto found = values.find(slot);
  if (found == values.end()) found = values.find(slot.array());
  return found != values.end() ? &found->second : nullptr;
}

class Seeder {
 public:
  explicit Seeder(const Inputs& inputs) : inputs_(inputs) {}

  Memory memory_for(const Shader& shader, const Resource& resource, uint32_t element) {
    Memory memory{slot_of(resource, element), resource.name, resource.writable()};
    const Bytes* given = given_at(inputs_.buffers, memory.slot);
    if (!resource.is_block()) memory.image = shape_for(shader, resource, memory.slot);
    const uint64_t size =
        resource.is_block() ? describe_block(shader.layout, resource, given, memory) : describe_image(given, memory);
    fill(memory, given, size, resource.kind == DescriptorKind::UniformBuffer ? Integers::Small : Integers::Any);
    return memory;
  }

  Memory memory_behind_address(const Pointee& pointee) {
    Memory memory{pointee.slot, pointee.name, true};
    const Bytes* given = given_at(inputs_.buffers, memory.slot);
    if (given != nullptr && given->empty()) fail("the contents for " + slot_name(memory.slot) + " are empty");
    uint64_t size = given != nullptr ? given->size() : 4;
    if (pointee.shader != nullptr) {
      const reflect::BlockLayout& layout = pointee.shader->layout;
      if (given == nullptr)
        size = seeded(layout.buffer_size(pointee.types) + (pointee.is_walked ? reflect::kRuntimeArrayBytes : 0));
      if (pointee.is_walked) memory.scalars = array_of_any(layout, pointee.types, size);
      if (memory.scalars.empty()) memory.scalars = layout.scalars(pointee.types, size);
    }
    fill(memory, given, size, pointee.is_written ? Integers::Any : Integers::Small);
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
    const reflect::ScalarList scalars = shader.layout.scalars(blocks, size);
    const Bytes earlier = std::exchange(push, seeded_contents(inputs_.seed, kPushSlot, size, scalars, Integers::Small));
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

  ImageShape shape_for(const Shader& shader, const Resource& resource, Slot slot) {
    if (const ImageShape* given = given_at(inputs_.images, slot)) return *given;
    if (!shapes_.contains(&resource)) shapes_[&resource] = image_shape(shader.module, resource);
    ImageShape shape = shapes_[&resource];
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
    const auto [known, is_new] = block_scalars_.try_emplace({&resource, size});
    if (is_new) known->second = layout.scalars(resource.types, size);
    memory.scalars = known->second;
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
    memory.scalars = {std::vector<Scalar>{{0, format.channel_size, format.kind}}, 1, format.channel_size, size};
    return size;
  }

  const Inputs& inputs_;
  uint64_t seeded_bytes_ = 0;
  // What the elements of an array have in common.
  std::map<const Resource*, ImageShape> shapes_;
  std::map<std::pair<const Resource*, uint64_t>, reflect::ScalarList> block_scalars_;
};

}  // namespace

void fit_descriptors(std::deque<Shader>& shaders, const Inputs& inputs) {
  std::vector<const Shader*> stages;
  stages.reserve(shaders.size());
  for (const Shader& shader : shaders) stages.push_back(&shader);
  std::set<reflect::Binding> shared = reflect::shared_bindings(stages);
  std::set<reflect::Binding> given_by_view;
  // A module that has lost a view must still find the contents of its others.
  for (const auto& [slot, contents] : inputs.buffers)
    if (slot.view != 0) given_by_view.insert({slot.set, slot.binding});
  for (const auto& [slot, count] : inputs.descriptor_counts)
    if (slot.view != 0) given_by_view.insert({slot.set, slot.binding});
  shared.insert(given_by_view.begin(), given_by_view.end());

  std::map<Slot, uint32_t> counts;
  for (Shader& shader : shaders) {
    if (!shared.empty()) shader.split_bindings(shared);
    for (const Resource& resource : shader.resources) {
      uint32_t& count = counts[slot_of(resource)];
      const uint32_t* given = given_at(inputs.descriptor_counts, slot_of(resource));
      count = std::max(count, !resource.is_unsized ? resource.count
                              : given != nullptr   ? std::max(*given, 1U)
                                                   : reflect::seeded_heap_size(shader, resource));
      if (resource.is_unsized && count > kMostDescriptors)
        unsupported(fmt::format("an array of descriptors may have {} at most", kMostDescriptors));
    }
  }
  for (Shader& shader : shaders)
    for (Resource& resource : shader.resources)
      if (resource.is_unsized) resource.count = counts[slot_of(resource)];
  for (const auto& [slot, count] : counts) {
    const Slot plain{slot.set, slot.binding};
    if (!counts.contains(plain) && inputs.buffers.contains(plain) && !given_by_view.contains({slot.set, slot.binding}))
      fail(fmt::format("{} holds several kinds of descriptor, so contents must name one, such as {}", slot_name(plain),
                       slot_name(slot)));
  }
}

Outcome initial_state(const Shader& shader, const Inputs& inputs) {
  const Shader* const shaders[] = {&shader};
  return initial_state(shaders, inputs);
}

Outcome initial_state(std::span<const Shader* const> shaders, const Inputs& inputs) {
  Seeder seeder(inputs);
  Outcome state;
  std::map<Slot, Memory> memories;
  for (const Shader* shader : shaders) {
    for (const Resource& resource : shader->resources) {
      if (resource.kind == DescriptorKind::AccelerationStructure)
        unsupported("acceleration structures cannot be filled in; --compile-only works");
      if (resource.is_unsized) state.descriptor_counts[slot_of(resource)] = resource.count;
      for (uint32_t element = 0; resource.kind != DescriptorKind::Sampler && element < resource.count; ++element) {
        Memory memory = seeder.memory_for(*shader, resource, element);
        // Of two stages on one binding, the one that sees more of it decides.
        Memory& kept = memories[memory.slot];
        if (memory.before.size() >= kept.before.size()) kept = std::move(memory);
      }
    }
    if (shader->push_block != ir::Id::None) seeder.add_push_constants(*shader, state.push);
  }
  state.addresses = add_addressed_memories(
      shaders, inputs, [&](const Pointee& pointee) { return seeder.memory_behind_address(pointee); }, memories,
      state.push);
  for (const auto& [slot, shape] : inputs.images)
    if (inputs.draw && slot.set >= kAttributeSet) memories[slot] = seeder.attribute_or_attachment(slot, shape);
  for (auto& [slot, memory] : memories) state.memories.push_back(std::move(memory));
  return state;
}

Sampler sampler_at(const Resource& resource, uint32_t element, const Inputs& inputs) {
  if (const Sampler* given = given_at(inputs.samplers, slot_of(resource, element))) return *given;
  constexpr float kLastLevel = 16;
  return {.max_lod = inputs.staging.samples_all_levels ? kLastLevel : 0,
          .compare = resource.compares ? std::optional(CompareOp::Less) : std::nullopt};
}

}  // namespace spvshrink::exec
