#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>
#include <thread>

namespace spvshrink {

// Requests a stop when `stop` does, or when the time is up.
class Deadline {
 public:
  Deadline(const std::stop_token& stop, std::optional<std::chrono::duration<double>> time);

  std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::stop_callback<std::function<void()>> when_stopped_;
  std::jthread timer_;
};

}  // namespace spvshrink
