#include "oracle/command/shell_text.h"

#include <algorithm>

#include "support/foreign_text.h"

namespace spvshrink::oracle {

std::string shell_quoted(std::string_view word) {
  const auto is_plain = [](char c) { return is_word_character(c) || contains("-+=/.,:@%", {&c, 1}); };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string_view("'\\''") : std::string_view(&c, 1);
  return quoted + "'";
}

std::string shell_quoted(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : " ") + shell_quoted(word);
  return text;
}

std::string shell_text(const CommandLine& line, std::string_view shader, std::string_view output,
                       const std::string& stage) {
  // No real argument can hold a null.
  const std::string shader_mark{'\0', 'i'};
  const std::string output_mark{'\0', 'o'};
  const Command command = line.with_paths(shader_mark, output.empty() ? "" : output_mark, stage);
  std::string text;
  for (const auto& [name, value] : command.environment) text += name + "=" + shell_quoted(value) + " ";
  for (std::string_view word : command.arguments) {
    if (word.empty()) text += "''";
    while (!word.empty()) {
      const std::string_view literal = word.substr(0, word.find('\0'));
      text += !literal.empty() ? shell_quoted(literal) : std::string(word.starts_with(shader_mark) ? shader : output);
      word.remove_prefix(literal.empty() ? shader_mark.size() : literal.size());
    }
    text += ' ';
  }
  if (!text.empty()) text.pop_back();
  return text;
}

}  // namespace spvshrink::oracle
