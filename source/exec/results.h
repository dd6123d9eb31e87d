#pragma once

#include "exec/outcome.h"

// Reading and comparing what a run left in its buffers and images.
namespace spvshrink::exec {

// Sixteen hex digits that stand for every byte that the shader changed, and its place. So a resource that is not
// written does not count.
std::string digest(const Outcome& outcome);

// Every number that the shader changed, one a line, under a heading for its resource.
std::string dump(const Outcome& outcome);

// The inputs with the contents that a run started from, so that another module gets the very same bytes even if it
// sees them through other types.
Inputs with_contents_of(const Outcome& outcome, Inputs inputs);

// The first number that two runs from the same contents left different, in words; nothing if they agree.
// Floats agree if they are within `tolerance` of each other, relative to the larger or to 1, or if both are NaN.
std::optional<std::string> first_difference(const Outcome& a, const Outcome& b, double tolerance = 0);

}  // namespace spvshrink::exec
