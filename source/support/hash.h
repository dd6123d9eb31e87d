#pragma once

#include <cstdint>
#include <span>

namespace spvshrink {

// Folds `value` into `seed`. Unlike std::hash, the result is the same on every platform and in every release.
constexpr uint64_t hash_combine(uint64_t seed, uint64_t value) {
  uint64_t mixed = (seed ^ value) * 0x9E3779B97F4A7C15ULL + seed + 1;
  mixed = (mixed ^ (mixed >> 32)) * 0xD6E8FEB86659FD93ULL;
  return mixed ^ (mixed >> 29);
}

constexpr uint64_t hash_words(std::span<const uint32_t> words) {
  uint64_t hash = words.size();
  for (const uint32_t word : words) hash = hash_combine(hash, word);
  return hash;
}

}  // namespace spvshrink
