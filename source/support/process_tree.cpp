#include "support/process_tree.h"

#include <dirent.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <memory>
#include <string>

#include "support/files.h"

namespace spvshrink {
namespace {

// Empty where /proc does not tell.
std::vector<pid_t> children_of(pid_t process) {
  std::vector<pid_t> children;
  const std::string tasks = "/proc/" + std::to_string(process) + "/task/";
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(tasks.c_str()), closedir);
  if (!folder) return children;
  while (const dirent* task = readdir(folder.get())) {
    if (task->d_name[0] == '.') continue;
    Result<std::string> numbers = read_file(tasks + task->d_name + "/children");
    if (!numbers) continue;
    char* rest = numbers->data();
    while (const long child = std::strtol(rest, &rest, 10)) children.push_back(static_cast<pid_t>(child));
  }
  return children;
}

}  // namespace

std::vector<pid_t> kill_process_tree(pid_t root) {
  // A stopped process neither forks nor reaps, so its children's ids stay theirs.
  std::vector<pid_t> tree;
  if (kill(root, SIGSTOP) == 0) tree.push_back(root);
  for (size_t next = 0; next < tree.size(); ++next)
    for (const pid_t child : children_of(tree[next]))
      if (kill(child, SIGSTOP) == 0) tree.push_back(child);
  std::for_each(tree.rbegin(), tree.rend(), [](pid_t process) { kill(process, SIGKILL); });
  return tree;
}

OrphanGuard::OrphanGuard() : inherited_(children_of(getpid())) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  // If whoever started us ignored it, exit statuses would be lost.
  std::signal(SIGCHLD, SIG_DFL);
}

OrphanGuard::~OrphanGuard() {
  for (bool killed = true; killed;) {
    killed = false;
    for (const pid_t child : children_of(getpid())) {
      if (std::find(inherited_.begin(), inherited_.end(), child) != inherited_.end()) continue;
      for (const pid_t process : kill_process_tree(child)) killed |= waitpid(process, nullptr, 0) > 0;
    }
  }
}

}  // namespace spvshrink
