#pragma once

#include <mutex>

#include "ir/validator.h"
#include "support/worker.h"

namespace spvshrink::ir {

// Runs the validator in child processes, one for each thread that is asking, since it can hang and crash.
class ValidatorWorkers {
 public:
  struct Usage {
    double cpu_seconds = 0;
    uint64_t peak_rss_bytes = 0;  // Of the largest worker.
    size_t failures = 0;          // Hangs and crashes.
  };

  // `command` must call `serve_validator`. A validation is given up once `interrupted`, told its age, says so.
  ValidatorWorkers(Command command, std::function<bool(double seconds)> interrupted)
      : pool_(std::move(command)), interrupted_(std::move(interrupted)) {}

  Validation validate(WordSpan words, const ValidatorOptions& options, const std::stop_token& stop);
  Usage usage() const;

 private:
  WorkerPool pool_;
  std::function<bool(double)> interrupted_;
  mutable std::mutex mutex_;
  Usage usage_;
};

// A worker's side: answers requests on the socket until it is closed.
void serve_validator(int socket);

}  // namespace spvshrink::ir
