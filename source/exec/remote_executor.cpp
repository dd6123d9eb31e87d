#include "exec/remote_executor.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <future>
#include <thread>

#include "exec/wire.h"
#include "support/descriptor.h"
#include "support/spawn.h"
#include "support/stopwatch.h"

namespace spvshrink::exec {
namespace {

constexpr double kSecondsToOpenDevice = 120;
// A run that is no longer wanted gets this long, since a new worker costs about as much.
constexpr double kSecondsOfGrace = 0.5;
// Drivers leak.
constexpr size_t kRunsPerWorker = 500;
constexpr uint64_t kLongestMessage = uint64_t{1} << 34;

// The first letter of a worker's greeting.
constexpr char kHardware = 'H';
constexpr char kSoftware = 'S';
constexpr char kNoDevice = 'N';

// Passes messages, each preceded by its length, for as long as `keep_waiting` allows.
class Channel {
 public:
  Channel(int socket, std::function<bool()> keep_waiting) : socket_(socket), keep_waiting_(std::move(keep_waiting)) {}

  bool send(std::string message) const {
    uint64_t size = message.size();
    return transfer(POLLOUT, reinterpret_cast<char*>(&size), sizeof size) && transfer(POLLOUT, message.data(), size);
  }

  std::optional<std::string> receive() const {
    uint64_t size = 0;
    if (!transfer(POLLIN, reinterpret_cast<char*>(&size), sizeof size) || size > kLongestMessage) return std::nullopt;
    std::string message(size, '\0');
    if (!transfer(POLLIN, message.data(), size)) return std::nullopt;
    return message;
  }

 private:
  bool transfer(int16_t direction, char* data, size_t size) const {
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

  int socket_;
  std::function<bool()> keep_waiting_;
};

}  // namespace

class RemoteExecutor::Worker {
 public:
  Status start(const Command& command) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return os_error("socketpair", errno);
    socket_ = Descriptor(ends[0]);
    const Descriptor theirs(ends[1]);
    const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
    std::promise<Result<pid_t>> promise;
    std::future<Result<pid_t>> started = promise.get_future();
    // A child dies with the thread that started it, and callers' threads come and go.
    parent_ = std::jthread([&, result = std::move(promise), end = ended_.get_future()]() mutable {
      result.set_value(spawn(command, theirs.get(), nowhere.get()));
      end.wait();
    });
    const Result<pid_t> child = started.get();
    if (!child) return child.error();
    child_ = *child;
    return {};
  }

  ~Worker() {
    stop();
    ended_.set_value();
  }

  // How it ended, if it did so by itself.
  std::string stop() {
    if (child_ <= 0) return {};
    kill(-child_, SIGKILL);
    int status = 0;
    while (waitpid(child_, &status, 0) < 0 && errno == EINTR) continue;
    child_ = 0;
    if (WIFSIGNALED(status)) return "was killed by " + signal_name(WTERMSIG(status));
    return "exited with status " + std::to_string(WEXITSTATUS(status));
  }

  int socket() const { return socket_.get(); }

 private:
  Descriptor socket_;
  pid_t child_ = 0;
  std::promise<void> ended_;
  std::jthread parent_;
};

RemoteExecutor::RemoteExecutor(Command worker) : command_(std::move(worker)) {}
RemoteExecutor::~RemoteExecutor() = default;

Status RemoteExecutor::start(const std::stop_token& cancel) {
  worker_.reset();
  runs_ = 0;
  auto worker = std::make_unique<Worker>();
  if (Status started = worker->start(command_); !started) return started;
  const Stopwatch waited;
  const Channel channel(worker->socket(), [&] {
    return waited.seconds() < (cancel.stop_requested() ? kSecondsOfGrace : kSecondsToOpenDevice);
  });
  const std::optional<std::string> greeting = channel.receive();
  if (!greeting || greeting->empty())
    return cancel.stop_requested() ? Status() : Error{"the process that opens the device " + worker->stop()};
  if (greeting->front() == kNoDevice) return Error{greeting->substr(1)};
  is_hardware_ = greeting->front() == kHardware;
  description_ = greeting->substr(1);
  worker_ = std::move(worker);
  return {};
}

Result<Outcome> RemoteExecutor::run(const Job& job, const std::stop_token& cancel) {
  if (!worker_ || runs_ == kRunsPerWorker)
    if (const Status started = start(cancel); !started) return started.error();
  if (!worker_) return Outcome{Verdict::Lost, "the run was cancelled"};
  ++runs_;

  const Stopwatch waited;
  bool gave_up = false;
  const Channel channel(worker_->socket(), [&] {
    gave_up = waited.seconds() > (cancel.stop_requested() ? kSecondsOfGrace : job.inputs.timeout.count());
    return !gave_up;
  });
  std::optional<std::string> answer;
  if (channel.send(encode(job))) answer = channel.receive();
  Outcome outcome;
  if (!answer || !decode(*answer, outcome))
    outcome = {Verdict::Lost, gave_up ? fmt::format("the device did not finish in {:.3g} s", job.inputs.timeout.count())
                                      : "the driver " + worker_->stop()};
  if (outcome.verdict == Verdict::Lost) worker_.reset();
  return outcome;
}

void serve(const Result<std::unique_ptr<Executor>>& opened, int socket) {
  const Channel channel(socket, [] { return true; });
  if (!opened) {
    channel.send(kNoDevice + opened.error().message);
    return;
  }
  Executor& executor = **opened;
  channel.send((executor.is_hardware() ? kHardware : kSoftware) + executor.description());
  for (Job job; decode(channel.receive().value_or(""), job); job = {}) {
    Result<Outcome> result = executor.run(job, {});
    Outcome outcome = result ? *std::move(result) : Outcome{Verdict::Lost, result.error().message};
    const bool lost = outcome.verdict == Verdict::Lost;
    if (!channel.send(encode(std::move(outcome))) || lost) return;
  }
}

}  // namespace spvshrink::exec
