#include "support/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <thread>

#include "support/descriptor.h"
#include "support/process_output.h"
#include "support/process_tree.h"
#include "support/spawn.h"
#include "support/stopwatch.h"

namespace spvshrink {
namespace {

// A pipe, and what is kept of all that came through it.
class CapturedStream {
 public:
  explicit CapturedStream(const Command& command) : text_(command.capture_bytes, command.sieve) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return;
    reader_ = Descriptor(ends[0]);
    writer_ = Descriptor(ends[1]);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
  }

  int reader() const { return reader_.get(); }
  Descriptor& writer() { return writer_; }

  // False if there was nothing to read.
  bool read_some() {
    if (!reader_) return false;
    char chunk[1 << 16];
    const ssize_t count = read(reader_.get(), chunk, sizeof chunk);
    if (count == 0) reader_.close();
    if (count <= 0) return false;
    text_.append({chunk, static_cast<size_t>(count)});
    return true;
  }

  std::string finish() {
    // Bounded, since a process that left the group may still be writing. A pipe holds at most 1 MiB.
    for (int chunks = 0; chunks < 16 && read_some();) ++chunks;
    return text_.finish();
  }

 private:
  Descriptor reader_;
  Descriptor writer_;
  BoundedOutput text_;
};

// A descriptor that becomes readable when a child has ended, which is left unreaped.
class ExitNotice {
 public:
  explicit ExitNotice(pid_t child) : notice_(static_cast<int>(syscall(SYS_pidfd_open, child, 0))) {
    if (notice_) return;
    // Linux before 5.3, and some sandboxes.
    notice_ = Descriptor(eventfd(0, EFD_CLOEXEC));
    waiter_ = std::jthread([child, notice = notice_.get()] {
      siginfo_t ignored;
      TEMP_FAILURE_RETRY(waitid(P_PID, static_cast<id_t>(child), &ignored, WEXITED | WNOWAIT));
      eventfd_write(notice, 1);
    });
  }

  int get() const { return notice_.get(); }

 private:
  Descriptor notice_;
  std::jthread waiter_;
};

int poll_milliseconds(const ProcessLimits& limits, const Stopwatch& stopwatch) {
  if (!limits.seconds) return -1;
  return static_cast<int>(std::clamp(std::ceil((*limits.seconds - stopwatch.seconds()) * 1000), 0.0, 1e9));
}

// Collects output until the child ends (`Exited`, whatever the cause) or has to be ended.
ProcessResult::Ending watch_child(int exited, int cancelled, CapturedStream& out, CapturedStream& err,
                                  const ProcessLimits& limits) {
  const Stopwatch stopwatch;
  while (true) {
    pollfd events[] = {
        {exited, POLLIN, 0}, {cancelled, POLLIN, 0}, {out.reader(), POLLIN, 0}, {err.reader(), POLLIN, 0}};
    const int wait = poll_milliseconds(limits, stopwatch);
    if (poll(events, std::size(events), wait) < 0) continue;
    if (events[0].revents != 0) return ProcessResult::Ending::Exited;
    if (events[1].revents != 0) return ProcessResult::Ending::Cancelled;
    if (wait == 0) return ProcessResult::Ending::TimedOut;
    if (events[2].revents != 0) out.read_some();
    if (events[3].revents != 0) err.read_some();
  }
}

// Only the thread that started a child may trace it, so another one watches. The child has ended when this returns.
ProcessResult::Ending trace_child(pid_t child, int cancelled, CapturedStream& out, CapturedStream& err,
                                  const Command& command) {
  const Descriptor exited(eventfd(0, EFD_CLOEXEC));
  ProcessResult::Ending ending = ProcessResult::Ending::Exited;
  std::thread watcher([&] {
    ending = watch_child(exited.get(), cancelled, out, err, command.limits);
    if (ending != ProcessResult::Ending::Exited) kill_process_tree(child);
  });
  command.tracer(child);
  eventfd_write(exited.get(), 1);
  watcher.join();
  return ending;
}

// Kills what is left of a command and returns its wait status.
Result<int> end_child(pid_t child, bool still_running) {
  const std::vector<pid_t> tree = still_running ? kill_process_tree(child) : std::vector<pid_t>();
  // Until the leader is reaped, no other group can have this id.
  const bool group_killed = kill(-child, SIGKILL) == 0;
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0) return os_error("cannot get a child's exit status", errno);
  // Under an OrphanGuard the others are now our children.
  for (size_t next = 1; next < tree.size(); ++next) waitpid(tree[next], nullptr, 0);
  for (bool more = group_killed; more;) more = waitpid(-child, nullptr, 0) > 0;
  return status;
}

}  // namespace

Result<ProcessResult> run_process(const Command& command, const std::stop_token& cancel) {
  if (cancel.stop_requested()) return ProcessResult{ProcessResult::Ending::Cancelled};
  const Stopwatch stopwatch;
  CapturedStream out(command);
  CapturedStream err(command);
  const Descriptor cancelled(eventfd(0, EFD_CLOEXEC));
  if (!out.writer() || !err.writer() || !cancelled) return os_error("cannot create a pipe", errno);
  const std::stop_callback on_cancel(cancel, [&] { eventfd_write(cancelled.get(), 1); });

  const Result<pid_t> child = spawn(command, out.writer().get(), (command.merge_output ? out : err).writer().get());
  if (!child) return child.error();
  out.writer().close();
  err.writer().close();

  std::optional<ExitNotice> exited;
  if (!command.tracer) exited.emplace(*child);
  ProcessResult result{exited ? watch_child(exited->get(), cancelled.get(), out, err, command.limits)
                              : trace_child(*child, cancelled.get(), out, err, command)};
  const Result<int> status = end_child(*child, result.ending != ProcessResult::Ending::Exited);
  if (!status) return status.error();
  if (result.ending == ProcessResult::Ending::Exited) {
    if (WIFSIGNALED(*status)) result.ending = ProcessResult::Ending::Signaled;
    result.code = WIFSIGNALED(*status) ? WTERMSIG(*status) : WEXITSTATUS(*status);
  }
  result.out = out.finish();
  result.err = err.finish();
  result.seconds = stopwatch.seconds();
  return result;
}

std::string describe_ending(const ProcessResult& result) {
  switch (result.ending) {
    case ProcessResult::Ending::Exited:
      return "exited with status " + std::to_string(result.code);
    case ProcessResult::Ending::Signaled:
      return "was killed by " + signal_name(result.code);
    case ProcessResult::Ending::TimedOut:
      return "timed out";
    case ProcessResult::Ending::Cancelled:
      break;
  }
  return "was cancelled";
}

std::string signal_name(int number) {
  const char* name = sigabbrev_np(number);
  return name != nullptr ? std::string("SIG") + name : "signal " + std::to_string(number);
}

unsigned available_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return static_cast<unsigned>(CPU_COUNT(&cores));
  return std::max(1U, std::thread::hardware_concurrency());
}

}  // namespace spvshrink
