#pragma once

#include <string>
#include <string_view>

#include "support/result.h"

// Words as C constants, as `glslangValidator -x` writes them, or bytes as `xxd -i` does, with or without an array
// declaration around them.
namespace spvshrink::io {

bool looks_like_hex_words(std::string_view text);

// Gives the bytes of the binary.
Result<std::string> read_hex_words(std::string_view text);

}  // namespace spvshrink::io
