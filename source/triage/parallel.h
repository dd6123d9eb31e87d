#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <stop_token>
#include <thread>
#include <vector>

#include "support/result.h"

namespace spvshrink::triage {

// Calls `work(index, stop)` for each index below `count`, on up to `jobs` threads. The first error stops the others.
template <typename Work>
Status for_each_in_parallel(size_t count, unsigned jobs, const std::stop_token& stop, Work work) {
  std::stop_source halt;
  const std::stop_callback pass_on(stop, [&] { halt.request_stop(); });
  std::atomic<size_t> next = 0;
  Status outcome;
  const auto drain = [&]() -> Status {
    try {
      for (size_t index = next++; index < count && !halt.stop_requested(); index = next++)
        if (Status done = work(index, halt.get_token()); !done) return done;
    } catch (const std::exception& exception) {
      return Error{std::string("internal error: ") + exception.what()};
    }
    return {};
  };
  std::vector<std::jthread> threads;
  while (threads.size() < std::min<size_t>(jobs, count))
    threads.emplace_back([&] {
      // Only one request succeeds, so only one thread writes.
      if (Status done = drain(); !done && halt.request_stop()) outcome = std::move(done);
    });
  threads.clear();
  return outcome;
}

}  // namespace spvshrink::triage
