#pragma once

#include <optional>
#include <string>

#include "oracle/command/command_line.h"

namespace spvshrink::oracle {

// An absolute path at which the commands or their scripts may write, if there is one. No scratch folder keeps two runs
// apart there. Nothing is known of the programs, so in doubt a path counts.
std::optional<std::string> path_shared_by_runs(const Chain& commands);

}  // namespace spvshrink::oracle
