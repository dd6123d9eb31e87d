#pragma once

#include <atomic>

#include "ir/module.h"
#include "oracle/command/command_line.h"
#include "oracle/scratch_pool.h"
#include "oracle/signature/signature.h"
#include "oracle/signature/unwind.h"

namespace spvshrink::oracle {

// A compiler, a driver or any other command that may fail on a shader.
struct ToolSettings {
  CommandLine command;  // See `anchored`, unless it runs in our folder.
  ProcessLimits limits;
  bool in_our_folder = false;    // Otherwise each run has a scratch folder.
  bool hang_is_failure = false;  // Running out of time is the failure, not a run without an answer.
};

struct ToolRun {
  // Unsupported is `spirv-shrink run` saying that the device cannot take the module.
  enum class Verdict : uint8_t { Passed, Failed, TimedOut, Unsupported, Cancelled };

  // Both streams, errors last.
  std::string output() const { return process.out + process.err; }

  Verdict verdict = Verdict::Passed;
  Signature signature;    // If it failed.
  Stack stack;            // If it crashed without a word.
  ProcessResult process;  // In its output the shader is "shader.spv", wherever that was.
};

// Whether the command is, or directly starts, `spirv-shrink run`.
bool is_device_command(const CommandLine& line);

class Tool {
 public:
  explicit Tool(ToolSettings settings) : settings_(std::move(settings)) {}

  const ToolSettings& settings() const { return settings_; }
  void set_timeout(double seconds) { settings_.limits.seconds = seconds; }

  // Any number of threads may call it. The error is for a command that could not be started.
  Result<ToolRun> run(ir::WordSpan words, const std::stop_token& cancel = {});

 private:
  Result<ToolRun> run_once(ir::WordSpan words, bool traced, const std::stop_token& cancel);

  ToolSettings settings_;
  ScratchPool scratch_folders_;
  Unwinder unwinder_;
  std::atomic<size_t> runs_ = 0;
  std::atomic<size_t> silent_crashes_ = 0;
};

}  // namespace spvshrink::oracle
