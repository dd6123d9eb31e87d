#include "report/html/listing.h"

#include <fmt/core.h>

#include "report/html/escape.h"

namespace spvshrink::report::html {
namespace {

constexpr size_t kMostListingBytes = 400'000;
constexpr size_t kLongestListedToken = 1000;

// A run of spaces, a string with its quotes, or a word.
std::string_view next_assembly_token(std::string_view text) {
  if (text[0] == ' ' || text[0] == '\n') return text.substr(0, text.find_first_not_of(" \n"));
  if (text[0] != '"') return text.substr(0, text.find_first_of(" \n"));
  size_t end = 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  return text.substr(0, end + 1);
}

// Its CSS class, or "" for plain text.
std::string_view token_class(std::string_view token) {
  if (token[0] == '%') return "id";
  if (token[0] == '"') return "string";
  if (token.size() > 2 && token.starts_with("Op") && is_upper(token[2])) return "op";
  return is_digit(token[0]) || token[0] == '-' ? "number" : "";
}

}  // namespace

Listing highlight(std::string_view assembly) {
  Listing listing;
  std::string_view last_id;
  bool cut_short = false;
  while (!assembly.empty()) {
    const std::string_view token = next_assembly_token(assembly);
    assembly.remove_prefix(token.size());
    if (token[0] == '%') last_id = token;
    if (token == "OpFunction") listing.function_names.emplace_back(last_id);
    if (token == "OpLabel") listing.block_names.emplace_back(last_id);
    cut_short = listing.markup.size() >= kMostListingBytes;
    if (cut_short) continue;
    const std::string text =
        escaped(shortened(token, kLongestListedToken)) + (token.size() > kLongestListedToken ? "[...]" : "");
    const std::string_view kind = token_class(token);
    listing.markup += kind.empty() ? text : fmt::format("<span class=\"{}\">{}</span>", kind, text);
  }
  if (cut_short) listing.markup += "\n[the rest is left out]";
  return listing;
}

}  // namespace spvshrink::report::html
