#pragma once

#include <mutex>
#include <thread>

#include "reduce/search/reducer.h"
#include "support/stopwatch.h"

namespace spvshrink::cli {

// Shows a search's progress on stderr: a line that is redrawn on a terminal, plain lines elsewhere.
class ProgressDisplay {
 public:
  explicit ProgressDisplay(size_t instructions);
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay();

  void update(const reduce::Progress& progress);

 private:
  std::string line() const;
  void redraw_until(const std::stop_token& stop);

  Stopwatch stopwatch_;
  std::mutex mutex_;
  reduce::Progress progress_;
  size_t printed_instructions_;
  double printed_at_ = -1;
  std::jthread painter_;  // Only on a terminal, where the clock runs on during a slow test.
};

}  // namespace spvshrink::cli
