#include "analysis/linear.h"

#include <algorithm>

namespace spvshrink::analysis {

int64_t sign_extended(uint64_t bits, uint32_t width) {
  const uint32_t unused = 64 - std::clamp(width, 1U, 64U);
  return static_cast<int64_t>(bits << unused) >> unused;
}

Linear::Linear(uint32_t width, int64_t constant)
    : width_(width), constant_(sign_extended(static_cast<uint64_t>(constant), width)) {}

Linear Linear::plus(const Linear& other, int64_t factor) const {
  const auto add_multiple = [&](int64_t own, int64_t added) {
    return sign_extended(static_cast<uint64_t>(own) + static_cast<uint64_t>(added) * static_cast<uint64_t>(factor),
                         width_);
  };
  Linear sum = *this;
  sum.constant_ = add_multiple(constant_, other.constant_);
  for (const Term& term : other.terms_) {
    auto place =
        std::find_if(sum.terms_.begin(), sum.terms_.end(), [&](const Term& own) { return own.symbol >= term.symbol; });
    if (place == sum.terms_.end() || place->symbol != term.symbol) place = sum.terms_.insert(place, {term.symbol, 0});
    place->factor = add_multiple(place->factor, term.factor);
    if (place->factor == 0) sum.terms_.erase(place);
  }
  return sum;
}

}  // namespace spvshrink::analysis
