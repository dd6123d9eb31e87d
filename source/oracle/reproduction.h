#pragma once

#include <string>

#include "oracle/tool.h"

// Shell text that repeats a run without spirv-shrink.
namespace spvshrink::oracle {

// One line for the user's folder. `shader` is the file that holds `reduced`, in assembly if it is named so. "@out" and
// any other file that the line needs are named after it.
std::string typed_reproduction(const ToolSettings& settings, const std::string& shader, const ir::Case& reduced);

// The lines of a script that runs the commands as `Tool` does, on the file that the shell text `shader` gives, and
// exits as the last does. The files that the case names are taken from `folder`, which is shell text that may stand in
// double quotes and ends in a slash.
std::string scripted_reproduction(const ToolSettings& settings, std::string_view shader, const ir::Case& reduced,
                                  std::string_view folder = "./");

}  // namespace spvshrink::oracle
