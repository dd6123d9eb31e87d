#pragma once

#include "oracle/command/command_line.h"

namespace spvshrink::oracle {

// The command with absolute paths for the program and for whatever else names an existing file, so that it can run in
// another folder. A folder counts only if its name has a slash or is ".", since a bare word may be a flag's value.
CommandLine anchored(CommandLine line);

}  // namespace spvshrink::oracle
