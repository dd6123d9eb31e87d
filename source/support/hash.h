#pragma once

#include <cstdint>
#include <span>
#include <string_view>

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

// Shards and the names of files and folders depend on it.
constexpr uint64_t hash_text(std::string_view text) {
  uint64_t hash = text.size();
  for (const char c : text) hash = hash_combine(hash, static_cast<unsigned char>(c));
  return hash;
}

}  // namespace spvshrink
