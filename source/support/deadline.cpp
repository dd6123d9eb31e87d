#include "support/deadline.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>

namespace spvshrink {

Deadline::Deadline(const std::stop_token& stop, std::optional<std::chrono::duration<double>> time)
    : when_stopped_(stop, [this] { source_.request_stop(); }) {
  if (!time) return;
  if (time->count() <= 0) {
    source_.request_stop();
    return;
  }
  const auto limit = std::min(*time, std::chrono::duration<double>(std::chrono::years(10)));
  timer_ = std::jthread([this, limit](const std::stop_token& finished) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, finished, limit, [] { return false; });
    if (!finished.stop_requested()) source_.request_stop();
  });
}

}  // namespace spvshrink
