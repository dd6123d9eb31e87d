#pragma once

#include <stdexcept>

#include "exec/vulkan/data.h"

namespace spvshrink::vulkan {

// Nearly every step on a device can fail, and all end the run alike. So inside this folder they throw this, and Device
// turns it into an Outcome.
struct Refusal : std::runtime_error {
  Refusal(Verdict kind, const std::string& reason) : std::runtime_error(reason), verdict(kind) {}

  Verdict verdict;
};

[[noreturn]] inline void fail(const std::string& reason) { throw Refusal(Verdict::Failed, reason); }
[[noreturn]] inline void unsupported(const std::string& reason) { throw Refusal(Verdict::Unsupported, reason); }

inline void require_at_most(uint64_t needed, uint64_t limit, const char* limit_name) {
  if (needed > limit)
    unsupported(std::string("the device's ") + limit_name + " is " + std::to_string(limit) + ", and the shader needs " +
                std::to_string(needed));
}

}  // namespace spvshrink::vulkan
