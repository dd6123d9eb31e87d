#pragma once

#include <string>
#include <string_view>

#include "ir/module.h"

namespace spvshrink::io {

// Drops the terminal colors that spirv-dis may have written.
std::string without_colors(std::string_view text);

bool looks_like_assembly(std::string_view text);

// Keeps numeric ids. The version is that of the "; Version:" comment, else that of `target_env`, else 1.6, or 1.3 for a
// module that is written to the rules before 1.4.
Result<ir::Words> read_assembly(std::string_view text, const std::string& target_env);

}  // namespace spvshrink::io
