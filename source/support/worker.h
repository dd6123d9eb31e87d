#pragma once

#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include "support/descriptor.h"
#include "support/process.h"

namespace spvshrink {

// Passes whole messages over a socket. While nothing moves it asks `keep_waiting` twenty times a second.
class Channel {
 public:
  explicit Channel(
      int socket, std::function<bool()> keep_waiting = [] { return true; })
      : socket_(socket), keep_waiting_(std::move(keep_waiting)) {}

  bool send(std::string_view message) const;
  // Nothing if the other side has gone, or the wait was given up.
  std::optional<std::string> receive() const;

 private:
  bool transfer(int16_t direction, char* data, size_t size) const;

  int socket_;
  std::function<bool()> keep_waiting_;
};

// A child process that serves many requests, for work that may crash or hang. Its stdout is its end of a channel.
class Worker {
 public:
  static Result<std::unique_ptr<Worker>> start(const Command& command);
  ~Worker();

  int socket() const { return socket_.get(); }
  // Kills it, unless it has ended by itself, and says how it ended.
  ProcessResult stop();

 private:
  Worker() = default;

  Descriptor socket_;
  pid_t child_ = 0;
  std::promise<void> ended_;
  std::jthread parent_;
};

// Keeps a worker for each thread that is asking. Any number of threads may use it.
class WorkerPool {
 public:
  explicit WorkerPool(Command command) : command_(std::move(command)) {}

  // An idle one, or else a new one.
  Result<std::unique_ptr<Worker>> take();
  // Only one that has answered.
  void give_back(std::unique_ptr<Worker> worker);

 private:
  Command command_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Worker>> idle_;
};

}  // namespace spvshrink
