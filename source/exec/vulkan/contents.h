#pragma once

#include <span>

#include "exec/vulkan/data.h"

namespace spvshrink::vulkan {

// Integers that a shader only reads tend to be counts and indices, and mean little unless they are small.
enum class Integers : uint8_t { Any, Small };

// Contents that depend only on the seed, the slot and each number's offset and type. Floats are multiples of 1/16 in
// [-8, 8), which every width holds exactly; small integers are 0 to 15.
Bytes seeded_contents(uint64_t seed, Slot slot, size_t size, std::span<const Scalar> scalars, Integers integers);

uint64_t load_bits(const Bytes& bytes, const Scalar& scalar);
void store_bits(Bytes& bytes, const Scalar& scalar, uint64_t bits);

}  // namespace spvshrink::vulkan
