#pragma once

#include <atomic>
#include <csignal>
#include <memory>
#include <stop_token>
#include <thread>

#include "support/process_tree.h"
#include "support/stopwatch.h"

namespace spvshrink::plugin {
class Catalog;
}

namespace spvshrink::cli {

// What belongs to this run of the program as a whole. main() makes the only one, before any thread.
class Session {
 public:
  Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // Until the first call, SIGINT, SIGTERM and SIGHUP simply end the program. From then on they request this token: wind
  // up and return, and main() exits with 128 plus the signal. Make the first call before starting any thread.
  std::stop_token stop_token();

  // The signal that asked us to stop, or 0.
  int stop_signal() const { return signal_; }

  double seconds() const { return stopwatch_.seconds(); }

  // Every finder and pass that this run can use, with those of --plugin once the flags are parsed.
  plugin::Catalog& catalog() { return *catalog_; }

 private:
  void await_signals(const sigset_t& signals);

  Stopwatch stopwatch_;
  OrphanGuard orphans_;
  std::unique_ptr<plugin::Catalog> catalog_;
  std::stop_source stop_;
  std::atomic<int> signal_ = 0;
  std::atomic<bool> closing_ = false;
  std::thread listener_;
};

}  // namespace spvshrink::cli
