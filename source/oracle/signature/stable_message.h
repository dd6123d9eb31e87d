#pragma once

#include <string>
#include <string_view>

namespace spvshrink::oracle {

// A message without what changes from one shader or run to the next. Numbers, addresses, ids and quoted names
// become N, the tool's source files keep their name and line, and other paths become FILE.
std::string stable_message(std::string_view line);

}  // namespace spvshrink::oracle
