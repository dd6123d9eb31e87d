#include "exec/remote_executor.h"

#include <fmt/core.h>

#include "exec/wire.h"
#include "support/stopwatch.h"

namespace spvshrink::exec {
namespace {

constexpr double kSecondsToOpenDevice = 120;
// A run that is no longer wanted gets this long, since a new worker costs about as much.
constexpr double kSecondsOfGrace = 0.5;
// Drivers leak.
constexpr size_t kRunsPerWorker = 500;

// The first letter of a worker's greeting.
constexpr char kHardware = 'H';
constexpr char kSoftware = 'S';
constexpr char kNoDevice = 'N';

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
  const std::optional<std::string> greeting = channel.receive();
  if (!greeting || greeting->empty())
    return cancel.stop_requested() ? Status()
                                   : Error{"the process that opens the device " + describe_ending(worker->stop())};
  if (greeting->front() == kNoDevice) return Error{greeting->substr(1)};
  is_hardware_ = greeting->front() == kHardware;
  description_ = greeting->substr(1);
  worker_ = std::move(worker);
  return {};
}

Result<Outcome> RemoteExecutor::run(const Job& job, const std::stop_token& cancel) {
  if (!worker_ || runs_ == kRunsPerWorker)
    if (const Status started = start(cancel); !started) return started.error();
  if (!worker_) return Outcome{Verdict::Lost, "the run was cancelled"};
  ++runs_;

  const Stopwatch waited;
  bool gave_up = false;
  const Channel channel(worker_->socket(), [&] {
    gave_up = waited.seconds() > (cancel.stop_requested() ? kSecondsOfGrace : job.inputs.timeout.count());
    return !gave_up;
  });
  std::optional<std::string> answer;
  if (channel.send(encode(job))) answer = channel.receive();
  Outcome outcome;
  if (!answer || !decode(*answer, outcome))
    outcome = {Verdict::Lost, gave_up ? fmt::format("the device did not finish in {:.3g} s", job.inputs.timeout.count())
                                      : "the driver " + describe_ending(worker_->stop())};
  outcome.timed_out = gave_up && !cancel.stop_requested();
  if (outcome.verdict == Verdict::Lost) worker_.reset();
  return outcome;
}

void serve(const Result<std::unique_ptr<Executor>>& opened, int socket) {
  const Channel channel(socket);
  if (!opened) {
    channel.send(kNoDevice + opened.error().message);
    return;
  }
  Executor& executor = **opened;
  channel.send((executor.is_hardware() ? kHardware : kSoftware) + executor.description());
  for (Job job; decode(channel.receive().value_or(""), job); job = {}) {
    Result<Outcome> result = executor.run(job, {});
    Outcome outcome = result ? *std::move(result) : Outcome{Verdict::Lost, result.error().message};
    const bool lost = outcome.verdict == Verdict::Lost;
    if (!channel.send(encode(std::move(outcome))) || lost) return;
  }
}

}  // namespace spvshrink::exec
