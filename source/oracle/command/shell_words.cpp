#include "oracle/command/shell_words.h"

#include <utility>

#include "support/foreign_text.h"

namespace spvshrink::oracle {

ShellWords split_shell_words(std::string_view text) {
  ShellWords split;
  bool in_word = false;
  bool starts_command = true;
  const auto word = [&]() -> std::string& {
    if (std::exchange(starts_command, false)) split.command_starts.push_back(split.words.size());
    return std::exchange(in_word, true) ? split.words.back() : split.words.emplace_back();
  };
  char quote = '\0';
  for (size_t at = 0; at < text.size(); ++at) {
    const std::string_view letter = text.substr(at, 1);
    const std::string_view next = text.substr(at + 1, 1);
    if (text[at] == quote || (quote == '\0' && contains("'\"", letter))) {
      quote = quote == '\0' ? text[at] : '\0';
      word();
    } else if (letter == "\\" && !next.empty() && (quote == '\0' || (quote == '"' && contains("$`\"\\\n", next)))) {
      if (text[++at] != '\n') word() += next;
    } else if (quote == '\0' && contains(" \t\n;|&<>()`", letter)) {
      split.is_plain = split.is_plain && contains(" \t", letter);
      const bool redirects = contains("<>", letter) || (at > 0 && contains("<>", text.substr(at - 1, 1)));
      starts_command = !redirects && (starts_command || contains("\n;|&(`", letter));
      in_word = false;
    } else {
      if (contains(quote == '\0' ? "$*?[~#!{" : quote == '"' ? "$`" : "", letter)) split.is_plain = false;
      word() += letter;
    }
  }
  if (quote != '\0') split.is_plain = false;
  return split;
}

}  // namespace spvshrink::oracle
