#pragma once

#include <spirv-shrink/reducer.h>

#include "testing/shaders.h"

namespace spvshrink::testing {

inline ir::Words branching_shader() {
  return ir::serialize(compiled(R"(#version 450
    layout(binding = 0) buffer B { uint x; uint y; };
    uint scaled(uint a) { return a * y; }
    void main() { for (uint i = 0u; i < 4u; ++i) if (x > i) x = scaled(x) / 3u; else y -= i; })"));
}

inline size_t count_in(ir::WordSpan words, ir::Op opcode) { return count_opcode(*ir::parse(words), opcode); }

inline Reducer::Test keeps(ir::Op opcode) {
  return [opcode](const Candidate& candidate) { return count_in(candidate.words, opcode) > 0; };
}

}  // namespace spvshrink::testing
