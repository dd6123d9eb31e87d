#include "analysis/loops/linear.h"

#include <algorithm>

namespace spvshrink::analysis {

Linear::Linear(uint32_t width, int64_t constant)
    : width_(width), constant_(spirv::sign_extended(static_cast<uint64_t>(constant), width)) {}

Linear Linear::plus(const Linear& other, int64_t factor) const {
  const auto add_multiple = [&](int64_t own, int64_t added) {
    return spirv::sign_extended(
        static_cast<uint64_t>(own) + static_cast<uint64_t>(added) * static_cast<uint64_t>(factor), width_);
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
