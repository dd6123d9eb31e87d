#pragma once

#include <algorithm>
#include <cstdint>

namespace spvshrink::spirv {

// The low `width` bits, as a signed number.
constexpr int64_t sign_extended(uint64_t bits, uint32_t width) {
  const uint32_t unused = 64 - std::clamp(width, 1U, 64U);
  return static_cast<int64_t>(bits << unused) >> unused;
}

}  // namespace spvshrink::spirv
