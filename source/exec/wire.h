#pragma once

#include <string>

#include "exec/outcome.h"

// The messages between a RemoteExecutor and its worker. Both are the same program, so the format has no version.
namespace spvshrink::exec {

std::string encode(Job job);
std::string encode(Outcome outcome);
// False for a damaged message: the worker shares its memory with a driver that may be at fault.
bool decode(std::string_view message, Job& job);
bool decode(std::string_view message, Outcome& outcome);

}  // namespace spvshrink::exec
