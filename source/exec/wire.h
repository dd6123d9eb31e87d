#pragma once

#include <string>

#include "exec/outcome.h"

// The messages between a RemoteExecutor and its worker. Both are the same program, so the format has no version. Every
// field crosses without being named here, except a pointer, which arrives as null.
namespace spvshrink::exec {

// A worker's first message: what its executor says of itself, or why it has none.
struct Greeting {
  std::optional<std::string> error;
  std::string description;
  bool is_hardware = false;
  bool is_reference = false;
  uint64_t build = 0;
};

// For a Greeting, a Job or an Outcome.
template <typename Message>
std::string encode(Message message);
// Nothing for a damaged message: the worker shares its memory with a driver that may be at fault.
template <typename Message>
std::optional<Message> decode(std::string_view bytes);

}  // namespace spvshrink::exec
