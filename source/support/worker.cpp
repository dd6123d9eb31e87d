#include "support/worker.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>

#include "support/spawn.h"

namespace spvshrink {

bool Channel::send(std::string_view message) const {
  uint64_t size = message.size();
  return transfer(POLLOUT, reinterpret_cast<char*>(&size), sizeof size) &&
         transfer(POLLOUT, const_cast<char*>(message.data()), size);
}

std::optional<std::string> Channel::receive() const {
  constexpr uint64_t kLongestMessage = uint64_t{1} << 34;
  uint64_t size = 0;
  if (!transfer(POLLIN, reinterpret_cast<char*>(&size), sizeof size) || size > kLongestMessage) return std::nullopt;
  std::string message(size, '\0');
  if (!transfer(POLLIN, message.data(), size)) return std::nullopt;
  return message;
}

bool Channel::transfer(int16_t direction, char* data, size_t size) const {
  while (size > 0) {
    pollfd ready{socket_, direction, 0};
    if (poll(&ready, 1, 50) <= 0) {
      if (!keep_waiting_()) return false;
      continue;
    }
    const ssize_t done = direction == POLLIN ? recv(socket_, data, size, MSG_DONTWAIT)
                                             : ::send(socket_, data, size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (done < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (done <= 0) return false;
    data += done;
    size -= static_cast<size_t>(done);
  }
  return true;
}

Result<std::unique_ptr<Worker>> Worker::start(const Command& command) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return os_error("socketpair", errno);
  std::unique_ptr<Worker> worker(new Worker);
  worker->socket_ = Descriptor(ends[0]);
  const Descriptor theirs(ends[1]);
  const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
  std::promise<Result<pid_t>> promise;
  std::future<Result<pid_t>> started = promise.get_future();
  // A child dies with the thread that started it, and callers' threads come and go.
  worker->parent_ = std::jthread([&, result = std::move(promise), end = worker->ended_.get_future()]() mutable {
    // The program may block its signals later, to wait for them. They must not land here then.
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    result.set_value(spawn(command, theirs.get(), nowhere.get()));
    end.wait();
  });
  const Result<pid_t> child = started.get();
  if (!child) return child.error();
  worker->child_ = *child;
  return worker;
}

Worker::~Worker() {
  stop();
  ended_.set_value();
}

ProcessResult Worker::stop() {
  if (child_ <= 0) return {ProcessResult::Ending::Cancelled};
  kill(-child_, SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child_, &status, 0));
  child_ = 0;
  if (WIFSIGNALED(status)) return {ProcessResult::Ending::Signaled, WTERMSIG(status)};
  return {ProcessResult::Ending::Exited, WEXITSTATUS(status)};
}

Result<std::unique_ptr<Worker>> WorkerPool::take() {
  std::unique_lock lock(mutex_);
  if (idle_.empty()) {
    lock.unlock();
    return Worker::start(command_);
  }
  std::unique_ptr<Worker> worker = std::move(idle_.back());
  idle_.pop_back();
  return worker;
}

void WorkerPool::give_back(std::unique_ptr<Worker> worker) {
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(worker));
}

}  // namespace spvshrink
