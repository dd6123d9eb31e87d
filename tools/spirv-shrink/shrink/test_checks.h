#pragma once

#include <atomic>
#include <future>

#include "reduce/search/reducer.h"

namespace spvshrink::cli {

// Warns of a test that is flaky or accepts anything. Flakiness is looked for where runs are cheap: on the input if that
// is small and quick, and on the result.
class TestChecks {
 public:
  TestChecks(const reduce::Test& test, const reduce::Options& options, double first_run_seconds)
      : test_(test), options_(options), first_run_seconds_(first_run_seconds) {}

  // With several jobs these checks take the last one and run beside the search. `input` must outlive them.
  Status before_search(ir::WordSpan input, const std::stop_token& stop);
  // The test for the search, which waits for its job to be free of checks.
  reduce::Test search_test() const;
  Status after_search(ir::WordSpan result, size_t most_calls);

  size_t calls() const { return calls_; }

 private:
  enum class Verdict : uint8_t { Passed, Failed, Stopped };

  unsigned last_worker() const { return options_.jobs - 1; }
  // Runs the test until it fails, at most `times` times.
  Result<Verdict> try_module(ir::WordSpan words, size_t times, unsigned worker, const std::stop_token& stop);
  Status check_input(ir::WordSpan input, const std::stop_token& stop);
  Status check_empty_shader(ir::WordSpan input, const std::stop_token& stop);

  const reduce::Test& test_;
  const reduce::Options& options_;
  double first_run_seconds_;
  std::atomic<size_t> calls_ = 0;
  bool input_repeated_ = false;
  std::shared_future<Status> beside_search_;
};

}  // namespace spvshrink::cli
