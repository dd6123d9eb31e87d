#pragma once

#include <atomic>
#include <map>

#include "ir/module.h"
#include "ir/validator.h"
#include "oracle/command/command_line.h"
#include "oracle/packaging.h"
#include "oracle/scratch_pool.h"
#include "oracle/signature/output_pattern.h"
#include "oracle/signature/signature.h"
#include "oracle/signature/unwind.h"

namespace spvshrink::oracle {

// A compiler, a driver or any other command that may fail on a shader.
struct ToolSettings {
  // Whether a run fails by writing an invalid module.
  bool checks_output() const { return output_rules && commands.size() == 1 && commands[0].count(kOutputMarker) > 0; }

  Chain commands;                                    // As the user gave them. The failure is the last one's.
  ProcessLimits limits;                              // For each command.
  bool in_our_folder = false;                        // Otherwise each run has a scratch folder.
  bool hang_is_failure = false;                      // Running out of time is the failure, not a run without an answer.
  std::optional<ir::ValidatorOptions> output_rules;  // For what a lone command writes to "@out".
  std::string entry;                                 // Whose stage "@stage" is, by default the first's.
  std::optional<OutputPattern> watched;              // Lines that match are kept in output of any length.
  std::optional<NamedFiles> files;                   // What `commands` name. If it is not set, each Tool looks anew.
  std::optional<Packaging> packaging;
};

struct ToolRun {
  enum class Verdict : uint8_t {
    Passed,
    Failed,
    FailedEarly,  // A command before the last failed.
    NoModule,     // The command succeeded, but left no SPIR-V to check.
    Unjudged,     // It left some, on which the validator hung or crashed.
    TimedOut,
    Unsupported,  // `spirv-shrink run` could not give the module to the device.
    Cancelled,
  };

  // Both streams, errors last.
  std::string output() const { return process.out + process.err; }
  bool wrote_invalid_module() const { return verdict == Verdict::Failed && process.succeeded(); }

  Verdict verdict = Verdict::Passed;
  Signature signature;  // If it failed, early or not.
  Stack stack;          // If it crashed, and its words did not say where.
  // Of the last command that ran, with the time of all. In its output the shader is "shader.spv", wherever that was.
  ProcessResult process;
  // If it failed on what a command wrote: the "@out" files that are not too large, by suffix.
  std::map<std::string, std::string> written;
};

// Whether the command is, or directly starts, `spirv-shrink run`.
bool is_device_command(const CommandLine& line);

// Where the commands' files are, when they run as `settings` say.
NamedFiles files_of(const ToolSettings& settings);

// What comes before the next two names, so that they are none of the user's. Usually nothing.
std::string own_files_prefix(const ScratchLayout& layout);
constexpr const char* kShaderFile = "shader.spv";
constexpr const char* kOutputModuleFile = "shader.out.spv";
// The first, or with a packaging its counterpart.
inline std::string shader_file(const ToolSettings& settings) { return "shader" + extension_of(settings.packaging); }

class Tool {
 public:
  explicit Tool(const ToolSettings& settings) : Tool(settings, files_of(settings)) {}

  const ToolSettings& settings() const { return settings_; }
  void set_timeout(double seconds) { settings_.limits.seconds = seconds; }

  // Any number of threads may call it. The error is for a command that could not be started.
  Result<ToolRun> run(ir::WordSpan words, const std::stop_token& cancel = {});

 private:
  Tool(ToolSettings settings, NamedFiles files);

  Result<ToolRun> run_once(ir::WordSpan words, bool traced, const std::stop_token& cancel);
  Result<ToolRun> run_in(const TempFolder& scratch, ir::WordSpan words, bool traced, const std::stop_token& cancel);

  ToolSettings settings_;
  Chain commands_;
  std::string own_prefix_;
  ScratchPool scratch_folders_;
  Unwinder unwinder_;
  std::atomic<size_t> runs_ = 0;
  std::atomic<size_t> silent_crashes_ = 0;
};

}  // namespace spvshrink::oracle
