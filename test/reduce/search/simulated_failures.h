#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <spirv/unified1/spirv.hpp11>
#include <vector>

// Stand-ins for compiler bugs that need several instructions, as in tools/bench/needs.py. They read the words
// themselves, so they share no fault with the search.
namespace spvshrink::testing {

using Failure = std::function<bool(std::span<const uint32_t> words)>;

// An operation with this 32-bit constant as an operand.
struct Mark {
  spv::Op opcode;
  uint32_t constant;
  auto operator<=>(const Mark&) const = default;
};

// The marks that the module has just once, in order.
std::vector<Mark> unique_marks(std::span<const uint32_t> words);

// Each mark, anywhere.
Failure needs_scattered(std::vector<Mark> marks);
// A path of values in which each is an operand of the next.
Failure needs_chain(std::vector<spv::Op> opcodes);
// The mark within this many loops of one function.
Failure needs_nested(size_t depth, Mark mark);
// A block in which this many computed values are alive at once.
Failure needs_pressure(size_t count);

}  // namespace spvshrink::testing
