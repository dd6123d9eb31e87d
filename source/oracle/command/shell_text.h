#pragma once

#include <string>
#include <string_view>

#include "oracle/command/command_line.h"

namespace spvshrink::oracle {

// `word` as one word of a POSIX shell, quoted only if it has to be.
std::string shell_quoted(std::string_view word);
// Each of them so, with spaces between.
std::string shell_quoted(const std::vector<std::string>& words);

// The command as it would be typed. `shader` and `output` are shell text, and are put in as they are.
std::string shell_text(const CommandLine& line, std::string_view shader, std::string_view output = "",
                       const std::string& stage = "");

}  // namespace spvshrink::oracle
