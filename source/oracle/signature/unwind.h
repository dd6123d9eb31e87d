#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "oracle/signature/stack.h"

namespace spvshrink::oracle {

// False in a build without libdw.
bool can_unwind();

// Reads stacks, for any number of threads. It remembers names, since looking one up takes longer than all the rest.
class Unwinder {
 public:
  // The innermost frames of a thread that the calling thread traces and has stopped, as far as they can be read.
  std::vector<Frame> unwind(pid_t thread, size_t most_frames);

 private:
  std::mutex mutex_;
  std::map<std::pair<std::string, uint64_t>, Frame> described_;  // By a module's path and an offset in it.
};

}  // namespace spvshrink::oracle
