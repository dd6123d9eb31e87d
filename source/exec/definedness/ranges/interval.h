#pragma once

#include <cstdint>
#include <optional>

namespace spvshrink::definedness {

__extension__ using Wide = __int128;

// The whole numbers from `low` to `high`.
struct Bounds {
  Wide low = 0;
  Wide high = 0;

  bool contains(Wide number) const { return low <= number && number <= high; }
};

// An arc on the circle of the integers of one width, so it serves both their signed and their unsigned reading.
// Without a width it is either zero or anything, and takes the width of what it meets.
class Interval {
 public:
  Interval() = default;
  static Interval zero() { return {0, 0, 0}; }
  static Interval any(uint32_t width) { return {0, mask(width), width}; }
  static Interval exactly(uint64_t bits, uint32_t width) { return {bits & mask(width), 0, width}; }
  // Wraps around as the machine does.
  static Interval of(Bounds bounds, uint32_t width);

  uint32_t width() const { return width_; }
  // One less than the number of values.
  uint64_t span() const { return span_; }
  Interval at_width(uint32_t width) const;
  std::optional<uint64_t> constant() const { return span_ == 0 ? std::optional(first_) : std::nullopt; }
  Bounds bounds(bool is_signed) const;
  // From the arc's start, going past the largest number where it wraps.
  Bounds unwrapped() const { return {first_, Wide{first_} + span_}; }
  bool contains(const Interval& other) const;

  Interval join(const Interval& other) const;
  // Covers `other` too, and stretches to the next of a few landmarks, so that repeating it soon ends.
  Interval widen(const Interval& other) const;
  // What remains within `allowed`, if anything.
  std::optional<Interval> meet(Bounds allowed, bool is_signed) const;

 private:
  Interval(uint64_t first, uint64_t span, uint32_t width) : first_(first), span_(span), width_(width) {}
  static uint64_t mask(uint32_t width) { return width == 0 || width >= 64 ? ~uint64_t{0} : (uint64_t{1} << width) - 1; }

  uint64_t first_ = 0;
  uint64_t span_ = ~uint64_t{0};
  uint32_t width_ = 0;
};

}  // namespace spvshrink::definedness
