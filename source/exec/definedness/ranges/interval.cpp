#include "exec/definedness/ranges/interval.h"

#include <algorithm>
#include <cassert>

namespace spvshrink::definedness {

Interval Interval::of(Bounds bounds, uint32_t width) {
  assert(bounds.low <= bounds.high);
  if (bounds.high - bounds.low >= mask(width)) return any(width);
  return {static_cast<uint64_t>(bounds.low) & mask(width), static_cast<uint64_t>(bounds.high - bounds.low), width};
}

Interval Interval::at_width(uint32_t width) const {
  if (width == width_) return *this;
  return width_ == 0 && span_ == 0 ? exactly(0, width) : any(width);
}

Bounds Interval::bounds(bool is_signed) const {
  const Wide size = Wide{mask(width_)} + 1;
  const Bounds all = is_signed ? Bounds{-size / 2, size / 2 - 1} : Bounds{0, size - 1};
  const Wide low = first_ > all.high ? first_ - size : first_;
  return low + span_ <= all.high ? Bounds{low, low + span_} : all;
}

bool Interval::contains(const Interval& other) const {
  if (span_ == mask(width_)) return true;
  const Interval inner = other.at_width(width_);
  return Wide{(inner.first_ - first_) & mask(width_)} + inner.span_ <= span_;
}

Interval Interval::join(const Interval& other) const {
  const uint32_t width = std::max(width_, other.width_);
  const auto stretched = [&](const Interval& from, const Interval& to) {
    const Wide reach = Wide{(to.first_ - from.first_) & mask(width)} + to.span_;
    return of({from.first_, from.first_ + std::max<Wide>(from.span_, reach)}, width);
  };
  const Interval a = stretched(at_width(width), other.at_width(width));
  const Interval b = stretched(other.at_width(width), at_width(width));
  return a.span_ <= b.span_ ? a : b;
}

Interval Interval::widen(const Interval& other) const {
  const Interval both = join(other);
  const uint32_t width = both.width_;
  const Interval old = at_width(width);
  const uint64_t within_half = mask(width) >> 1;
  Bounds arc = both.unwrapped();
  // The landmarks are where the signed and the unsigned numbers wrap.
  if (((both.first_ + both.span_) & mask(width)) != ((old.first_ + old.span_) & mask(width))) arc.high |= within_half;
  if (both.first_ != old.first_) arc.low &= ~Wide{within_half};
  assert(of(arc, width).contains(old) && of(arc, width).contains(other.at_width(width)));
  return of(arc, width);
}

std::optional<Interval> Interval::meet(Bounds allowed, bool is_signed) const {
  const Bounds own = bounds(is_signed);
  const Bounds common{std::max(own.low, allowed.low), std::min(own.high, allowed.high)};
  if (common.low > common.high) return std::nullopt;
  const Interval narrowed = of(common, width_);
  return narrowed.span_ < span_ ? narrowed : *this;
}

}  // namespace spvshrink::definedness
