#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/instruction.h"
#include "support/result.h"

namespace spvshrink::ir {

using Words = std::vector<uint32_t>;
using WordSpan = std::span<const uint32_t>;

constexpr size_t kHeaderWords = 5;
constexpr uint32_t kMaxNesting = 1023;  // The specification's limit for control flow.

constexpr uint32_t spirv_version(uint32_t major, uint32_t minor) { return major << 16 | minor << 8; }

// In either byte order.
constexpr bool is_magic_number(uint32_t word) {
  return word == spv::MagicNumber || word == __builtin_bswap32(spv::MagicNumber);
}

// A module is its header and its instructions in binary order, so whatever parses is kept word for word.
// A Context adds structure; an Editor makes a changed copy.
struct Module {
  uint32_t version = spirv_version(1, 0);
  uint32_t generator = 0;
  uint32_t bound = 1;  // As the header claims. It may be wrong.
  uint32_t schema = 0;
  std::vector<Instruction> instructions;
  uint32_t next_serial = 1;
};

// Reads a binary in either byte order. It checks the grammar only: ids may be undefined.
Result<Module> parse(WordSpan words);

// The binary, in this machine's byte order.
Words serialize(const Module& module);

// The number of instructions in a binary in this machine's byte order.
size_t count_instructions(WordSpan words);

}  // namespace spvshrink::ir
