#pragma once

#include <atomic>
#include <csignal>
#include <memory>
#include <stop_token>
#include <thread>

#include "frame/file_ledger.h"
#include "io/input.h"
#include "ir/validator_workers.h"
#include "support/process_tree.h"
#include "support/stopwatch.h"

namespace spvshrink::plugin {
class Catalog;
}

namespace spvshrink::cli {

// The path by which this program executes itself.
constexpr const char* kThisProgram = "/proc/self/exe";
// The hidden subcommand that serves `Session::validators`.
constexpr const char* kValidatorCommand = "internal-validator";
// The same for `Session::compiler`.
constexpr const char* kCompilerCommand = "internal-compiler";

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

  FileLedger& files() { return files_; }

  // They give up when a signal comes, or just after the time limit.
  ir::ValidatorWorkers& validators() { return validators_; }
  // For GLSL and HLSL. It gives up when a signal comes.
  const io::SourceCompiler& compiler() const { return compiler_; }
  // Call it before starting any thread.
  void set_time_limit(std::optional<double> seconds) { time_limit_ = seconds; }

 private:
  bool is_out_of_time(double age_of_validation) const;
  void await_signals(const sigset_t& signals);

  Stopwatch stopwatch_;
  OrphanGuard orphans_;
  FileLedger files_;
  std::unique_ptr<plugin::Catalog> catalog_;
  std::stop_source stop_;
  std::atomic<int> signal_ = 0;
  std::atomic<bool> closing_ = false;
  std::optional<double> time_limit_;
  ir::ValidatorWorkers validators_;
  io::SourceCompiler compiler_;
  std::thread listener_;
};

}  // namespace spvshrink::cli
