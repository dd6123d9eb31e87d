#pragma once

#include <sys/types.h>

#include "support/process.h"

namespace spvshrink {

// Starts `command` as the leader of a new process group, writing to the descriptors `out` and `err`. It is killed when
// the calling thread ends. The cost does not depend on how much memory we hold. Most callers want `run_process`.
Result<pid_t> spawn(const Command& command, int out, int err);

}  // namespace spvshrink
