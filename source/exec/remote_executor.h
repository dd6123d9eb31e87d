#pragma once

#include "exec/executor.h"
#include "exec/wire.h"
#include "support/worker.h"

namespace spvshrink::exec {

// An executor in a worker process, which stays between runs because opening a device costs more than a small run. If
// the driver crashes or hangs, that run is lost and the next starts a new worker.
class RemoteExecutor final : public Executor {
 public:
  // `worker` must call `serve` with its standard output.
  explicit RemoteExecutor(Command worker) : command_(std::move(worker)) {}

  // Starts a new worker, as `run` does when there is none. Leaves none if it is cancelled.
  Status start(const std::stop_token& cancel) override;
  // The inputs' timeout covers compiling too.
  Result<Outcome> run(const Job& job, const std::stop_token& cancel) override;

  // These are known once it has started.
  std::string description() const override { return greeting_.description; }
  bool is_hardware() const override { return greeting_.is_hardware; }
  bool is_reference() const override { return greeting_.is_reference; }
  uint64_t build() const override { return greeting_.build; }

 private:
  Command command_;
  std::unique_ptr<Worker> worker_;
  size_t runs_ = 0;  // By this worker.
  Greeting greeting_;
};

// Runs the jobs that come over the socket until that is closed or the device is lost, or passes on why it cannot.
void serve(const Result<std::unique_ptr<Executor>>& opened, int socket);

}  // namespace spvshrink::exec
