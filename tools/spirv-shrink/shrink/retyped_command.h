#pragma once

#include "shrink/shrinker.h"

// The user's command line, changed so that it runs on another file than IN.
namespace spvshrink::cli {

// For a command that was pasted as it failed, and so names IN. `run_task` says so.
void put_candidate_for_input(oracle::Chain& commands, ShrinkFlags& flags);

// The same in COMMAND and in each --then as they were typed, for a command line that is to be run again.
void mark_input_as_typed(std::vector<std::string>& command, std::vector<std::string>& steps, const std::string& in);

// Our own command line, with the best result so far for IN.
std::string resuming_command(const ShrinkFlags& flags);

}  // namespace spvshrink::cli
