#pragma once

#include <string>

#include "ir/module.h"

namespace spvshrink::oracle {

// The usual extension, such as "frag", for the entry point with this name, or else for the first. "comp" if none tells.
std::string stage_name(ir::WordSpan words, const std::string& entry = "");

}  // namespace spvshrink::oracle
