#pragma once

#include <string>
#include <string_view>

#include "oracle/command/command_line.h"

namespace spvshrink::oracle {

// `word` as one word of a POSIX shell, quoted only if it has to be.
std::string shell_quoted(std::string_view word);

// The command as it would be typed. `shader` is shell text, and is put in as it is.
std::string shell_text(const CommandLine& line, std::string_view shader);

}  // namespace spvshrink::oracle
