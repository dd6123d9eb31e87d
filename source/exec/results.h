#pragma once

#include "exec/compare.h"

// Reading what a run left in its buffers and images.
namespace spvshrink::exec {

// Sixteen hex digits that stand for every byte that the shader changed, and its place. So a resource that is not
// written does not count.
std::string digest(const Outcome& outcome);

// Every number that the shader changed, one a line, under a heading for its resource.
std::string dump(const Outcome& outcome);

// The inputs with the contents that a run started from, so that another module gets the very same bytes even if it
// sees them through other types.
Inputs with_contents_of(const Outcome& outcome, Inputs inputs);

// The parts of messages: "0:1 (Data)", "0x3f800000 (1)" and "any from 1 to 1.5".
std::string memory_title(const Memory& memory);
std::string field_text(const Bytes& bytes, const Field& field);
std::string range_text(const NumberRange& range);

}  // namespace spvshrink::exec
