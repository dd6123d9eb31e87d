#include "exec/remote_executor.h"

#include <fmt/core.h>
#include <link.h>

#include "support/paths.h"
#include "support/stopwatch.h"

namespace spvshrink::exec {
namespace {

constexpr double kSecondsToOpenDevice = 120;
// A run that is no longer wanted gets this long, since a new worker costs about as much.
constexpr double kSecondsOfGrace = 0.5;
// Drivers leak.
constexpr size_t kRunsPerWorker = 500;

uint64_t stamp_of_loaded_libraries() {
  uint64_t sum = 0;  // So that the order of loading does not count.
  const auto add = [](dl_phdr_info* library, size_t /*size*/, void* total) {
    *static_cast<uint64_t*>(total) += file_stamp(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(add, &sum);
  return sum;
}

}  // namespace

Status RemoteExecutor::start(const std::stop_token& cancel) {
  worker_.reset();
  runs_ = 0;
  Result<std::unique_ptr<Worker>> started = Worker::start(command_);
  if (!started) return started.error();
  std::unique_ptr<Worker> worker = *std::move(started);
  const Stopwatch waited;
  const Channel channel(worker->socket(), [&] {
    return waited.seconds() < (cancel.stop_requested() ? kSecondsOfGrace : kSecondsToOpenDevice);
  });
  const std::optional<Greeting> greeting = decode<Greeting>(channel.receive().value_or(""));
  if (!greeting)
    return cancel.stop_requested() ? Status()
                                   : Error{"the process that opens the device " + describe_ending(worker->stop())};
  if (greeting->error) return Error{*greeting->error};
  greeting_ = *greeting;
  worker_ = std::move(worker);
  return {};
}

Result<Outcome> RemoteExecutor::run(const Job& job, const std::stop_token& cancel) {
  if (!worker_ || runs_ == kRunsPerWorker)
    if (const Status started = start(cancel); !started) return started.error();
  if (!worker_) return Outcome{Failure{Failure::Kind::Lost, "the run was cancelled"}};
  ++runs_;

  const Stopwatch waited;
  bool gave_up = false;
  const Channel channel(worker_->socket(), [&] {
    gave_up = waited.seconds() > (cancel.stop_requested() ? kSecondsOfGrace : job.inputs.timeout.count());
    return !gave_up;
  });
  std::optional<Outcome> outcome;
  if (channel.send(encode(job))) outcome = decode<Outcome>(channel.receive().value_or(""));
  if (!outcome) {
    outcome = Outcome{Failure{Failure::Kind::Lost,
                              gave_up ? fmt::format("the device did not finish in {:.3g} s", job.inputs.timeout.count())
                                      : "the driver " + describe_ending(worker_->stop())}};
    outcome->timed_out = gave_up && !cancel.stop_requested();
  }
  if (outcome->failed_as(Failure::Kind::Lost)) worker_.reset();
  return *std::move(outcome);
}

void serve(const Result<std::unique_ptr<Executor>>& opened, int socket) {
  const Channel channel(socket);
  if (const Status started = opened ? (*opened)->start({}) : opened.error(); !started) {
    channel.send(encode(Greeting{started.error().message}));
    return;
  }
  Executor& executor = **opened;
  channel.send(encode(Greeting{
      {}, executor.description(), executor.is_hardware(), executor.is_reference(), stamp_of_loaded_libraries()}));
  while (const std::optional<Job> job = decode<Job>(channel.receive().value_or(""))) {
    Result<Outcome> result = executor.run(*job, {});
    Outcome outcome = result ? *std::move(result) : Outcome{Failure{Failure::Kind::Lost, result.error().message}};
    const bool lost = outcome.failed_as(Failure::Kind::Lost);
    if (!channel.send(encode(std::move(outcome))) || lost) return;
  }
}

}  // namespace spvshrink::exec
