#pragma once

#include "frame/flags.h"
#include "oracle/runner.h"

namespace spvshrink::cli {

// How `crash`, `mismatch` and `triage` run COMMAND.
struct CommandFlags {
  std::vector<std::string> then;
  bool cwd = false;
};

// `what_next_does` ends the help of --then.
void add_command_flags(Flags& flags, CommandFlags& command, const std::string& what_next_does);

// COMMAND and each --then. Without a COMMAND it is empty.
Result<oracle::Chain> parse_commands(const std::vector<std::string>& first, const CommandFlags& flags);

// Whether COMMAND or a --then has @out.
bool names_output(const std::vector<std::string>& first, const CommandFlags& flags);

// It warns of folders that the runs have to share.
oracle::Runner runner_for(oracle::Chain commands, const CommandFlags& flags);

// Without -j: all cores, or one job where a run could read what another wrote. It says if that is not obvious.
unsigned safe_jobs(const oracle::Runner& runner);
constexpr const char* kSafeJobsHelp =
    "Run this many at a time (default: all cores, or 1 if runs share a file or a GPU)";

}  // namespace spvshrink::cli
