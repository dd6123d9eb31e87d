#pragma once

#include "triage/triage.h"

// What someone else needs to see a bucket's failure.
namespace spvshrink::triage {

// A POSIX shell script that runs the command on the reduced shader beside it, and exits as the command does.
std::string reproducer_script(const std::string& signature, const Settings& settings);

// What the command printed, how it ended and, if known, its stack.
std::string transcript(const oracle::ToolRun& run);

// The versions of the tool, the driver and the system, a line each. It asks the tool, unless that is a script.
std::string describe_versions(const Settings& settings);

}  // namespace spvshrink::triage
