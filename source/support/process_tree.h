#pragma once

#include <sys/types.h>

#include <vector>

namespace spvshrink {

// Stops and kills a process and all below it, also those in other process groups, as under timeout(1). Returns them,
// parents first.
std::vector<pid_t> kill_process_tree(pid_t root);

// While it lives, orphans among our descendants become our children; at its end they are killed. That catches a test's
// daemons, which no process group holds. It affects the whole process, so it is for main() only.
class OrphanGuard {
 public:
  OrphanGuard();
  OrphanGuard(const OrphanGuard&) = delete;
  OrphanGuard& operator=(const OrphanGuard&) = delete;
  ~OrphanGuard();

 private:
  std::vector<pid_t> inherited_;  // Children of the program that executed us, such as a shell's `>(tee log)`.
};

}  // namespace spvshrink
