#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ir/module.h"
#include "support/result.h"

namespace spvshrink::io {

// The newest SPIR-V version that a target environment takes. Nothing for the universal one.
std::optional<uint32_t> version_of_environment(const std::string& target_env);

// The environment of just this module's version, such as "spv1.3".
std::string environment_of(ir::WordSpan words);

// Refuses a header's version that the linked SPIRV-Tools does not know.
Status check_version(uint32_t version);

// If the parser or the assembler met an opcode or enumerant that it does not know, adds how to get a newer one.
Error with_upgrade_advice(Error error);

}  // namespace spvshrink::io
