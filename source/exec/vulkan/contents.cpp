#include "exec/vulkan/contents.h"

#include "support/float_bits.h"
#include "support/hash.h"

namespace spvshrink::vulkan {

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

uint64_t load_bits(const Bytes& bytes, const Scalar& scalar) {
  uint64_t bits = 0;
  for (size_t byte = 0; byte < scalar.size; ++byte) bits |= uint64_t{bytes[scalar.offset + byte]} << 8 * byte;
  return bits;
}

void store_bits(Bytes& bytes, const Scalar& scalar, uint64_t bits) {
  for (size_t byte = 0; byte < scalar.size; ++byte)
    bytes[scalar.offset + byte] = static_cast<uint8_t>(bits >> 8 * byte);
}

}  // namespace spvshrink::vulkan
