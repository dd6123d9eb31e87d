#include "ir/validator_workers.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/time.h>

#include <array>
#include <csignal>
#include <cstring>
#include <ctime>

#include "support/files.h"
#include "support/stopwatch.h"

namespace spvshrink::ir {
namespace {

// The target environment and the module follow it.
struct RequestHead {
  double seconds;
  size_t target_env_size;
  uint32_t max_id_bound;
  bool skip_debug_info;
  std::array<bool, std::size(kValidatorSwitches)> switches;
};

// The complaint follows it, if there is one.
struct AnswerHead {
  double cpu_seconds;
  uint64_t peak_rss_bytes;
  size_t instruction;
};

template <typename Head>
std::string bytes_of_head(const Head& head) {
  return {reinterpret_cast<const char*>(&head), sizeof head};
}

template <typename Head>
Head take_head(std::string_view& message) {
  Head head{};
  std::memcpy(&head, message.data(), sizeof head);
  message.remove_prefix(sizeof head);
  return head;
}

// Far beyond the usual microsecond a word: the validator's time is cubic in the nesting of control flow.
double default_seconds(WordSpan words) { return 3 + 0.005 * static_cast<double>(words.size()); }

// SIGPROF ends the process. CPU time, so that a busy machine does not change what is found.
void limit_cpu_time(double seconds) {
  const auto whole = static_cast<time_t>(seconds);
  const itimerval limit{.it_value = {whole, static_cast<suseconds_t>((seconds - static_cast<double>(whole)) * 1e6)}};
  setitimer(ITIMER_PROF, &limit, nullptr);
}

}  // namespace

Validation ValidatorWorkers::validate(WordSpan words, const ValidatorOptions& options, const std::stop_token& stop) {
  Result<std::unique_ptr<Worker>> worker = pool_.take();
  if (!worker) return Validation::undecided("the validator cannot be started: " + worker.error().message);
  RequestHead request{options.seconds.value_or(default_seconds(words)), options.target_env.size(), options.max_id_bound,
                      options.skip_debug_info};
  for (size_t at = 0; at < request.switches.size(); ++at) request.switches[at] = options.*kValidatorSwitches[at].member;

  const Stopwatch stopwatch;
  bool gave_up = false;
  const Channel channel((*worker)->socket(), [&] {
    gave_up = stop.stop_requested() || interrupted_(stopwatch.seconds());
    return !gave_up;
  });
  std::optional<std::string> answer;
  if (channel.send(bytes_of_head(request).append(options.target_env).append(bytes_of(words))))
    answer = channel.receive();
  if (gave_up) return Validation::undecided("the validator was stopped before it had finished");
  if (!answer || answer->size() < sizeof(AnswerHead)) {
    const ProcessResult ending = (*worker)->stop();
    const bool hung = ending.ending == ProcessResult::Ending::Signaled && ending.code == SIGPROF;
    const std::lock_guard lock(mutex_);
    ++usage_.failures;
    usage_.cpu_seconds += hung ? request.seconds : 0;
    return Validation::undecided(hung ? fmt::format("the validator hung ({:.0f} s of CPU time)", request.seconds)
                                      : "the validator " + describe_ending(ending));
  }

  std::string_view complaint = *answer;
  const auto used = take_head<AnswerHead>(complaint);
  pool_.give_back(*std::move(worker));
  const std::lock_guard lock(mutex_);
  usage_.cpu_seconds += used.cpu_seconds;
  usage_.peak_rss_bytes = std::max(usage_.peak_rss_bytes, used.peak_rss_bytes);
  Validation outcome = complaint.empty() ? Validation() : Error{std::string(complaint)};
  outcome.instruction = used.instruction;
  return outcome;
}

ValidatorWorkers::Usage ValidatorWorkers::usage() const {
  const std::lock_guard lock(mutex_);
  return usage_;
}

void serve_validator(int socket) {
  const Channel channel(socket);
  std::clock_t reported = 0;
  while (const std::optional<std::string> message = channel.receive()) {
    std::string_view rest = *message;
    const auto request = take_head<RequestHead>(rest);
    ValidatorOptions options{.target_env = std::string(rest.substr(0, request.target_env_size)),
                             .max_id_bound = request.max_id_bound,
                             .skip_debug_info = request.skip_debug_info};
    for (size_t at = 0; at < request.switches.size(); ++at)
      options.*kValidatorSwitches[at].member = request.switches[at];
    limit_cpu_time(request.seconds);
    const Validation valid = validate(words_of(rest.substr(request.target_env_size)), options);
    limit_cpu_time(0);

    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    const std::clock_t before = std::exchange(reported, std::clock());
    const AnswerHead answer{static_cast<double>(reported - before) / CLOCKS_PER_SEC, uint64_t{1024} * usage.ru_maxrss,
                            valid.instruction};
    if (!channel.send(bytes_of_head(answer) + (valid ? "" : valid.error().message))) return;
  }
}

}  // namespace spvshrink::ir
