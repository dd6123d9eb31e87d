#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "oracle/signature/stack.h"

namespace spvshrink::oracle {

// How a command failed, and what it left to go by.
struct Failure {
  enum class Kind : uint8_t { Exit, Signal, Hang };

  Kind kind = Kind::Exit;
  int code = 0;  // The exit status or the signal's number.
  std::string_view standard_error;
  std::string_view standard_output;
  Stack stack;  // Empty unless the command was traced.
};

// Equal for two runs that fail for one reason, whatever the shader's ids, names and sizes.
struct Signature {
  std::string text;          // One line of printable UTF-8, such as "SIGSEGV in f < g < h" or "exit 1: no entry point".
  bool weak = false;         // Only the status is known, so different failures may share it.
  bool needs_stack = false;  // A crash that its output does not explain.
};

// Takes any bytes, in time proportional to their number.
Signature signature_of(const Failure& failure);

// Whether `found` is the signature `wanted`, given that a tool may print any of the shader's `names` without quotes,
// and print an id or nothing once the name is gone.
bool same_failure(std::string_view wanted, std::string_view found, const std::set<std::string, std::less<>>& names);

// Whether a process gets this signal from its own fault, rather than from outside.
bool is_crash_signal(int signal);

}  // namespace spvshrink::oracle
