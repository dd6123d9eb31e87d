#include "frame/session.h"

#include <pthread.h>
#include <unistd.h>

#include "frame/exit_status.h"
#include "io/compiler_workers.h"
#include "plugin/catalog.h"

namespace spvshrink::cli {

Session::Session()
    : catalog_(std::make_unique<plugin::Catalog>()),
      validators_({{kThisProgram, kValidatorCommand}},
                  [this](double age) { return signal_ != 0 || is_out_of_time(age); }),
      compiler_(io::compiler_in_workers({{kThisProgram, kCompilerCommand}}, [this] { return signal_ != 0; })) {
  files_.reads(kThisProgram);
}

bool Session::is_out_of_time(double age_of_validation) const {
  // With this much, even a limit of zero lets most inputs be read and written. The runs on the input and on the result
  // may end long after the limit, and what they wrote gets as much.
  constexpr double kSecondsOfGrace = 0.8;
  return time_limit_ && seconds() > *time_limit_ + kSecondsOfGrace && age_of_validation > kSecondsOfGrace;
}

Session::~Session() {
  if (!listener_.joinable()) return;
  closing_ = true;
  pthread_kill(listener_.native_handle(), SIGINT);
  listener_.join();
}

std::stop_token Session::stop_token() {
  if (listener_.joinable()) return stop_.get_token();
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  struct sigaction hangup {};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);  // Not under nohup.
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // Work goes on when whoever reads our progress has gone.
  std::signal(SIGPIPE, SIG_IGN);
  listener_ = std::thread([this, signals] { await_signals(signals); });
  return stop_.get_token();
}

void Session::await_signals(const sigset_t& signals) {
  // One signal often arrives twice, directly and through the process group. A later one means "now".
  constexpr double kSecondsOfPatience = 2;
  Stopwatch since_first;
  for (int number = 0; sigwait(&signals, &number) == 0 && !closing_;) {
    if (signal_ == 0) {
      signal_ = number;
      since_first = Stopwatch();
      stop_.request_stop();
    } else if (since_first.seconds() > kSecondsOfPatience) {
      _exit(kExitSignalBase + number);
    }
  }
}

}  // namespace spvshrink::cli
