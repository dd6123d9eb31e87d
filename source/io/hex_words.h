#pragma once

#include <string_view>

#include "ir/module.h"

// Words as C constants, as `glslangValidator -x` writes them, with or without an array declaration around them.
namespace spvshrink::io {

bool looks_like_hex_words(std::string_view text);

Result<ir::Words> read_hex_words(std::string_view text);

}  // namespace spvshrink::io
