#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "exec/outcome.h"

namespace spvshrink::exec {

// Whatever can run a job. One thread at a time may use it.
class Executor {
 public:
  virtual ~Executor() = default;

  // Finds out early whether jobs can run. `run` does it if nobody has.
  virtual Status start(const std::stop_token& /*cancel*/) { return {}; }
  // What goes wrong with a job is its outcome. An error means that no job can run.
  virtual Result<Outcome> run(const Job& job, const std::stop_token& cancel) = 0;

  // The device's name with its driver and version.
  virtual std::string description() const = 0;
  virtual bool is_hardware() const = 0;
  // Of a worker: it changes with any library that its process has loaded, so also where a driver keeps its version.
  virtual uint64_t build() const { return 0; }
  virtual bool is_reference() const { return false; }
};

using ExecutorFactory = std::function<std::unique_ptr<Executor>()>;

}  // namespace spvshrink::exec
