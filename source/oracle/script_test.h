#pragma once

#include <atomic>
#include <string>

#include "ir/module.h"
#include "oracle/command/command_line.h"
#include "oracle/packaging.h"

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
    // If set, candidates' paths start with it; otherwise each has a fresh temporary folder.
    std::optional<std::string> file_prefix;
    std::optional<Packaging> packaging;
  };

  ScriptTest(CommandLine command, Settings settings) : command_(std::move(command)), settings_(std::move(settings)) {}

  void set_timeout(double seconds) { settings_.limits.seconds = seconds; }
  void set_file_prefix(std::optional<std::string> prefix) { settings_.file_prefix = std::move(prefix); }

  // Any number of threads may call it. The result's `out` holds both streams.
  Result<ProcessResult> run(ir::WordSpan words, const std::stop_token& cancel);

 private:
  CommandLine command_;
  Settings settings_;
  std::atomic<size_t> runs_ = 0;
};

}  // namespace spvshrink::oracle
