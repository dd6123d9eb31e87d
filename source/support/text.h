#pragma once

#include <string>
#include <string_view>

namespace spvshrink {

// Such as "1 call" or "67,450 calls".
inline std::string counted(size_t count, std::string_view noun) {
  std::string text = std::to_string(count);
  for (size_t group = text.size(); group > 3; group -= 3) text.insert(group - 3, ",");
  return text + " " + std::string(noun) + (count == 1 ? "" : "s");
}

}  // namespace spvshrink
