#include "io/hex_words.h"

#include <algorithm>
#include <optional>

#include "ir/module.h"
#include "support/files.h"
#include "support/text.h"

namespace spvshrink::io {
namespace {

// Takes the next token off `text`, skipping commas and comments. Empty at the end.
std::string_view take_hex_token(std::string_view& text) {
  const auto skip = [&](size_t count) { text.remove_prefix(std::min(count, text.size())); };
  for (skip(text.find_first_not_of(" \t\r\n,"));
       text.starts_with("//") || text.starts_with("/*") || text.starts_with('#');
       skip(text.find_first_not_of(" \t\r\n,"))) {
    const std::string_view end = text.starts_with("/*") ? "*/" : "\n";
    skip(text.find(end, end.size()));
    skip(end.size());
  }
  const std::string_view token = text.substr(0, std::max<size_t>(1, text.find_first_of(" \t\r\n,{};/")));
  skip(token.size());
  return token;
}

std::optional<uint32_t> hex_word(std::string_view token) {
  if (!token.starts_with("0x") && !token.starts_with("0X")) return std::nullopt;
  if (token.ends_with('u') || token.ends_with('U')) token.remove_suffix(1);
  return whole_number<uint32_t>(token.substr(2), 16);
}

bool starts_with_magic_bytes(std::string_view text) {
  uint32_t word = 0;
  for (size_t byte = 0; byte < sizeof word; ++byte) {
    const uint32_t value = hex_word(take_hex_token(text)).value_or(0);
    word = value <= UINT8_MAX ? word << 8 | value : 0;
  }
  return ir::is_magic_number(word);
}

// The text from the first word on, or nothing if that is not the magic number.
std::string_view from_magic_number(std::string_view text) {
  constexpr int kLongestDeclaration = 12;
  std::string_view previous = "{";
  for (int tokens = 0; tokens < kLongestDeclaration; ++tokens) {
    const std::string_view rest = text;
    const std::string_view token = take_hex_token(text);
    if (previous == "{" && (hex_word(token) == spv::MagicNumber || starts_with_magic_bytes(rest))) return rest;
    previous = token;
  }
  return {};
}

}  // namespace

bool looks_like_hex_words(std::string_view text) { return !from_magic_number(text).empty(); }

Result<std::string> read_hex_words(std::string_view text) {
  std::string bytes;
  std::string_view rest = from_magic_number(text);
  const bool in_bytes = starts_with_magic_bytes(rest);
  for (std::string_view token = take_hex_token(rest); !token.empty() && token != "}"; token = take_hex_token(rest)) {
    const std::optional<uint32_t> word = hex_word(token);
    if (!word || (in_bytes && *word > UINT8_MAX))
      return Error{"line " + std::to_string(1 + std::count(text.data(), token.data(), '\n')) + ": '" +
                   std::string(token.substr(0, 40)) +
                   (in_bytes ? "' is not a hex byte" : "' is not a 32-bit hex word")};
    if (in_bytes) {
      bytes += static_cast<char>(*word);
    } else {
      bytes += bytes_of({&*word, 1});
    }
  }
  return bytes;
}

}  // namespace spvshrink::io
