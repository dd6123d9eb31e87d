#pragma once

#include <sys/types.h>

#include <vector>

#include "oracle/stack.h"

namespace spvshrink::oracle {

// False in a build without libdw.
bool can_unwind();

// The innermost frames of a thread that the calling thread traces and has stopped, as far as they can be read.
std::vector<Frame> unwind(pid_t thread, size_t most_frames);

}  // namespace spvshrink::oracle
