#pragma once

#include "oracle/command/command_line.h"

namespace spvshrink::oracle {

// The programs and scripts that do a command's work, as it spells them: not the shell that starts them, a wrapper such
// as `timeout`, or a utility such as `grep`. If there are no others, the command's own program.
std::vector<std::string> named_tools(const CommandLine& line);

}  // namespace spvshrink::oracle
