#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "reduce/search/search.h"

namespace spvshrink::reduce {

struct Judgement {
  uint64_t hash = 0;
  Verdict verdict = Verdict::Boring;
  bool cancelled = false;
  bool tested = false;
  bool validated = false;
  std::string complaint;       // The validator's. There is none if it hung or crashed.
  std::optional<Error> error;  // The test's.
  double validator_seconds = 0;
  double test_seconds = 0;
};

// Validates and tests candidates, as many at once as there are jobs. With one job it uses no thread.
class Judge {
 public:
  Judge(const Test& test, const Options& options, std::stop_token stop);

  bool has_room() const { return running_ < slots_.size(); }
  bool busy() const { return running_ > 0; }
  bool is_judging(uint64_t hash) const;

  // Gives the judgement at once, and takes no job, if the candidate is small and invalid.
  std::optional<Judgement> start(std::shared_ptr<const Snapshot> candidate);
  void cancel_unless(const std::function<bool(uint64_t hash)>& wanted);
  // Waits for the next judgement. Something must be running.
  Judgement wait();

 private:
  struct Slot {
    std::shared_ptr<const Snapshot> candidate;
    std::jthread thread;
  };

  Judgement screen(const Snapshot& candidate, const std::stop_token& cancel) const;
  Judgement judge(const Snapshot& candidate, const std::optional<Judgement>& screened, unsigned worker,
                  const std::stop_token& cancel) const;

  const Test& test_;
  const Options& options_;
  std::stop_token stop_;
  size_t running_ = 0;
  std::mutex mutex_;
  std::condition_variable finished_signal_;
  std::deque<std::pair<unsigned, Judgement>> finished_;
  std::vector<Slot> slots_;  // Last, so that the threads are stopped and joined first.
};

}  // namespace spvshrink::reduce
