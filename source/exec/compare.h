#pragma once

#include "exec/outcome.h"

namespace spvshrink::exec {

// A number that two runs left different, in words.
struct Difference {
  std::string place;
  std::string first;
  std::string second;
  std::optional<std::array<uint32_t, 2>> pixel;  // In an attachment.
};

// The first such number, of two runs from the same contents; nothing if they agree.
//
// Where an outcome of the reference gives a range, any number in it agrees, and where it is undecided, anything does.
// Beyond that, floats and normalized numbers of any format agree if they are within `tolerance` of each other, relative
// to the larger or to 1, or if both are NaN.
std::optional<Difference> locate_difference(const Outcome& a, const Outcome& b, double tolerance = 0);

// The same as one phrase.
std::optional<std::string> first_difference(const Outcome& a, const Outcome& b, double tolerance = 0);

}  // namespace spvshrink::exec
