#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "support/result.h"

namespace spvshrink::io {

// The newest SPIR-V version that a target environment takes. Nothing for the universal one.
std::optional<uint32_t> version_of_environment(const std::string& target_env);

// Refuses a header's version that the linked SPIRV-Tools does not know.
Status check_version(uint32_t version);

// If the parser or the assembler met an opcode or enumerant that it does not know, adds how to get a newer one.
Error with_upgrade_advice(Error error);

}  // namespace spvshrink::io
