#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

// AmberScript, the format of google/amber and of many tests in Vulkan's conformance suite. Where its manual and its
// program differ, this folder follows the program, since that is what scripts are known to pass under.
namespace spvshrink::amber {

// Why a script did not get to its end. It is thrown within this folder, and returned from it.
struct Problem : std::runtime_error {
  enum class Kind : uint8_t {
    Error,        // The script is malformed, or the driver reports an error.
    Unexpected,   // An EXPECT fails.
    Undefined,    // The reference met undefined behaviour.
    Unsupported,  // By us or by the device.
    DeviceLost,
  };

  Problem(Kind its_kind, size_t its_line, const std::string& reason)
      : std::runtime_error("line " + std::to_string(its_line) + ": " + reason), kind(its_kind), line(its_line) {}

  Kind kind;
  size_t line;
};

[[noreturn]] inline void malformed(size_t line, const std::string& reason) {
  throw Problem(Problem::Kind::Error, line, reason);
}

[[noreturn]] inline void not_supported(size_t line, const std::string& what) {
  throw Problem(Problem::Kind::Unsupported, line, what + " is not supported");
}

}  // namespace spvshrink::amber
