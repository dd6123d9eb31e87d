#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/result.h"

namespace spvshrink {

struct ProcessLimits {
  std::optional<double> seconds;         // Wall-clock time.
  std::optional<uint64_t> memory_bytes;  // Address space, of each process.
};

using Environment = std::vector<std::pair<std::string, std::string>>;

// What to keep of a flood of output, starting at some line.
struct Excerpt {
  size_t lines = 0;
  size_t kind = 0;  // The first few excerpts of each kind are kept, so a common kind cannot crowd out a rare one.
};
using LineSieve = std::function<Excerpt(std::string_view line)>;

struct Command {
  // The program, looked up on PATH unless it has a slash, and its arguments. No shell reads them. A relative program is
  // found from our working folder, not from `folder`.
  std::vector<std::string> arguments;
  Environment environment;  // Set on top of ours; the last value for a name counts.
  std::string folder;       // The working folder. Empty is ours.
  ProcessLimits limits;
  size_t capture_bytes = 64 << 10;  // Of each stream. Beyond that, the start and the end are kept.
  LineSieve sieve;                  // Optional: what else to keep. It may run on another thread.
  bool merge_output = false;        // Captures stderr in `out` too, in the order written.
  // If set, the command starts under ptrace where that is allowed, and this runs on the calling thread. It must
  // return once the process has ended, without reaping it.
  std::function<void(pid_t)> tracer;
};

struct ProcessResult {
  enum class Ending : uint8_t { Exited, Signaled, TimedOut, Cancelled };

  bool succeeded() const { return ending == Ending::Exited && code == 0; }

  Ending ending = Ending::Exited;
  int code = 0;  // The exit status or the signal.
  std::string out;
  std::string err;
  double seconds = 0;
};

// Runs a command to its end: in a process group of its own, reading /dev/null, without core dumps. What is left of the
// group is then killed, and the command dies if we do. The error is for a command that could not be started.
// Any number of threads may call it.
Result<ProcessResult> run_process(const Command& command, const std::stop_token& cancel = {});

// The absolute path of the program that `command` runs.
Result<std::string> find_program(const Command& command);

// Such as "exited with status 1" or "was killed by SIGSEGV".
std::string describe_ending(const ProcessResult& result);

// Such as "SIGSEGV".
std::string signal_name(int number);

// The number of cores that this process may use.
unsigned available_cores();

}  // namespace spvshrink
