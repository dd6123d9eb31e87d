#pragma once

#include <functional>

#include "oracle/command/command_line.h"

namespace spvshrink::oracle {

// Drops flags, each alone or with the values after it, until no single one can go. The rest keep their order.
Result<CommandLine> drop_needless_flags(CommandLine line,
                                        const std::function<Result<bool>(const CommandLine&)>& still_fails);

}  // namespace spvshrink::oracle
