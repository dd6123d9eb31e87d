#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace spvshrink {

// A read-only list of values for each key from 0 to `keys` - 1, in two allocations. Values keep their order.
template <typename Value>
class Grouped {
 public:
  using Pairs = std::vector<std::pair<uint32_t, Value>>;

  Grouped() = default;
  Grouped(size_t keys, const Pairs& pairs) : starts_(keys + 2), values_(pairs.size()) {
    for (const auto& pair : pairs) ++starts_[pair.first + 2];
    for (size_t key = 2; key < starts_.size(); ++key) starts_[key] += starts_[key - 1];
    for (const auto& pair : pairs) values_[starts_[pair.first + 1]++] = pair.second;
  }

  size_t keys() const { return starts_.empty() ? 0 : starts_.size() - 2; }

  // Empty for a key that is out of range.
  std::span<const Value> operator[](size_t key) const {
    if (key >= keys()) return {};
    return {values_.data() + starts_[key], starts_[key + 1] - starts_[key]};
  }

 private:
  std::vector<uint32_t> starts_;
  std::vector<Value> values_;
};

}  // namespace spvshrink
