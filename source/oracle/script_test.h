#pragma once

#include <atomic>
#include <string>

#include "oracle/command/command_line.h"
#include "reduce/search/reducer.h"

namespace spvshrink::oracle {

// How long the run on the input may take, unless the user says.
constexpr double kFirstRunTimeout = 300;

// A limit for later runs that leaves room for a busy machine and for slower candidates.
double default_timeout(double first_run_seconds);

// Runs a user's interestingness test on a module, in our working folder.
class ScriptTest {
 public:
  struct Settings {
    ProcessLimits limits;
    bool own_tmpdir = false;
    std::string file_prefix;  // If set, candidates' paths start with it; otherwise each has a fresh temporary folder.
  };

  ScriptTest(CommandLine command, Settings settings) : command_(std::move(command)), settings_(std::move(settings)) {}

  void set_timeout(double seconds) { settings_.limits.seconds = seconds; }

  // Any number of threads may call it. The result's `out` holds both streams.
  Result<ProcessResult> run(ir::WordSpan words, const std::stop_token& cancel);

  // Exit status 0 is interesting. The test refers to this object.
  reduce::Test as_test();

  size_t timeouts() const { return timeouts_; }

 private:
  CommandLine command_;
  Settings settings_;
  std::atomic<size_t> runs_ = 0;
  std::atomic<size_t> timeouts_ = 0;
};

}  // namespace spvshrink::oracle
