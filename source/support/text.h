#pragma once

#include <charconv>
#include <concepts>
#include <optional>
#include <string>
#include <string_view>

namespace spvshrink {

inline std::string in_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

// Such as "1 call" or "67,450 calls".
inline std::string counted(size_t count, std::string_view noun) {
  std::string text = std::to_string(count);
  for (size_t group = text.size(); group > 3; group -= 3) text.insert(group - 3, ",");
  return text + " " + std::string(noun) + (count == 1 ? "" : "s");
}

// Nothing unless all of the text is digits, of a number that fits.
template <std::unsigned_integral Number>
std::optional<Number> whole_number(std::string_view text, int base = 10) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace spvshrink
