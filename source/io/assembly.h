#pragma once

#include <string>
#include <string_view>

#include "ir/module.h"

namespace spvshrink::io {

bool looks_like_assembly(std::string_view text);

// Keeps numeric ids. The version is that of the "; Version:" comment, else that of `target_env`, else the newest of
// 1.6, 1.5 and 1.3 whose rules the module is written to.
Result<ir::Words> read_assembly(std::string_view text, const std::string& target_env);

}  // namespace spvshrink::io
