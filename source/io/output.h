#pragma once

#include <string>

#include "ir/module.h"

namespace spvshrink::io {

// Writes a binary, or assembly if `path` ends in ".spvasm", atomically. The path "-" is stdout.
Status write_module(const std::string& path, ir::WordSpan words);

// Whether `write_module` could work. Changes nothing.
Status check_output(const std::string& path);

// False for stdout, a pipe or a device, where a second write would add to the first.
bool is_replaceable(const std::string& path);

}  // namespace spvshrink::io
