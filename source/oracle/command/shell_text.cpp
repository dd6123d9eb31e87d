#include "oracle/command/shell_text.h"

#include <algorithm>

#include "oracle/command/output_text.h"

namespace spvshrink::oracle {

std::string shell_quoted(std::string_view word) {
  const auto is_plain = [](char c) { return is_word_character(c) || contains("-+=/.,:@%", {&c, 1}); };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string_view("'\\''") : std::string_view(&c, 1);
  return quoted + "'";
}

std::string shell_text(const CommandLine& line, std::string_view shader) {
  const std::string marker(1, '\0');  // No real argument can hold it.
  const Command command = line.with_paths(marker);
  std::string text;
  for (const auto& [name, value] : command.environment) text += name + "=" + shell_quoted(value) + " ";
  for (std::string_view word : command.arguments) {
    if (word.empty()) text += "''";
    while (!word.empty()) {
      const std::string_view literal = before(word, marker);
      text += literal.empty() ? std::string(shader) : shell_quoted(literal);
      word.remove_prefix(std::max<size_t>(literal.size(), 1));
    }
    text += ' ';
  }
  if (!text.empty()) text.pop_back();
  return text;
}

}  // namespace spvshrink::oracle
