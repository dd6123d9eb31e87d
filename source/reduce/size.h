#pragma once

#include <compare>

#include "ir/context.h"

namespace spvshrink::reduce {

// The order in which the search descends. It has no endless descending chain, which is why the search ends.
struct Size {
  explicit Size(const ir::Context& context);

  auto operator<=>(const Size&) const = default;

  size_t instructions = 0;
  size_t words = 0;
  // Falls when a constant moves toward 0 or 1, a hint is dropped, or an operand comes from something simpler.
  uint64_t intricacy = 0;
};

}  // namespace spvshrink::reduce
