#pragma once

#include <utility>

#include "exec/data_search/trace.h"
#include "support/hash.h"

namespace spvshrink::exec::data_search {

// The same numbers on every platform.
class Dice {
 public:
  explicit Dice(uint64_t seed) : seed_(seed) {}
  uint64_t roll() { return hash_combine(seed_, ++rolls_); }
  size_t below(size_t limit) { return roll() % limit; }

 private:
  uint64_t seed_;
  uint64_t rolls_ = 0;
};

// What the numbers in a memory are like.
struct Style {
  enum class Integers : uint8_t { Between, Counting, AnyBits };

  double low = 0;  // Of floats.
  double high = 1;
  int64_t least = 1;
  int64_t most = 3;
  Integers integers = Integers::Between;
  // All vertices get the same attributes. Varyings then have tight ranges even where the corners do not.
  bool is_level = false;
};

// The bytes over and over, cut off at the size. There must be some.
Bytes repeated_to(const Bytes& bytes, size_t size);

// Changes the data that a run was traced on.
class DataEditor {
 public:
  DataEditor(Inputs inputs, const Trace& trace, Dice& dice) : inputs_(std::move(inputs)), trace_(trace), dice_(dice) {}

  bool has_changed() const { return has_changed_; }
  // Device addresses are left as they were.
  Inputs finish() &&;

  // Fills every memory that the run read.
  void restyle(const Style& style);
  // Fills those that are still seeded, and replaces each number that makes no sense as what it is used for.
  void complete(const Style& style);
  // All that one load read.
  void refill(uint32_t load, const Style& style);
  // An integer is rounded. With `fellows`, all that its load read gets the same value.
  void move(uint32_t datum, double change, bool fellows = false);

  void mirror(bool is_mirrored) {
    has_changed_ |= inputs_.staging.is_mirrored != is_mirrored;
    inputs_.staging.is_mirrored = is_mirrored;
  }
  void draw_one_pixel() {
    has_changed_ |= !inputs_.staging.draws_one_pixel;
    inputs_.staging.draws_one_pixel = true;
  }

  // Both do nothing if the memory would get too large.
  void enlarge(const Shortage& shortage);
  void add_levels(Slot image);

 private:
  bool is_given(Slot slot) const {
    return slot == kPushSlot ? inputs_.push.has_value() : inputs_.buffers.contains(slot);
  }
  Bytes& contents(Slot slot);
  uint64_t bits_in(const Style& style, const Field& field, size_t position);
  void fill(const Memory& memory, const Style& style);
  void set(const Datum& datum, uint64_t bits);

  Inputs inputs_;
  const Trace& trace_;
  Dice& dice_;
  bool has_changed_ = false;
};

}  // namespace spvshrink::exec::data_search
