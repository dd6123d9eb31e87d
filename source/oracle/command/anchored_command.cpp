#include "oracle/command/anchored_command.h"

#include <algorithm>

#include "oracle/command/output_text.h"
#include "oracle/command/shell_text.h"
#include "support/files.h"

namespace spvshrink::oracle {
namespace {

bool names_local_file(const std::string& word) {
  if (word.starts_with('/') || word.starts_with('-') || !path_exists(word)) return false;
  return !is_folder(word) || contains(word, "/") || word == "." || word == "..";
}

// An output that an earlier try left behind stays relative, or all runs would overwrite it at once.
bool needs_anchor(std::string_view previous, const std::string& word) {
  const bool is_output = previous == "-o" || previous == "--output" || previous == "-Fo" || previous == ">";
  return names_local_file(word) && (!is_output || contains(word, "/"));
}

// Also the value in "--config=file".
std::string anchored_argument(std::string_view previous, const std::string& word) {
  if (needs_anchor(previous, word)) return absolute_path(word);
  const std::string_view flag = before(word, "=");
  const std::string value(after(word, "="));
  return needs_anchor(flag, value) ? std::string(flag) + "=" + absolute_path(value) : word;
}

// Only words outside quotes, which the shell takes as they stand.
std::string anchored_shell_text(std::string_view text) {
  std::string script;
  std::string previous;
  for (size_t at = 0, end = 0; at < text.size(); at = end) {
    const bool quoted = text[at] == '\'' || text[at] == '"';
    end = quoted ? std::min(text.find(text[at], at + 1), text.size() - 1) + 1
                 : std::max(std::min(text.find_first_of(" \t\n;|&<>()'\"", at), text.size()), at + 1);
    const std::string word(text.substr(at, end - at));
    const bool is_searched_program = at == 0 && !contains(word, "/");
    script +=
        !quoted && !is_searched_program && needs_anchor(previous, word) ? shell_quoted(absolute_path(word)) : word;
    if (!trimmed(word).empty()) previous = word;
  }
  return script;
}

}  // namespace

CommandLine anchored(CommandLine line) {
  for (auto& setting : line.environment)
    if (names_local_file(setting.second)) setting.second = absolute_path(setting.second);
  std::string& program = line.words.front();
  if (line.first_is_shell_text) {
    program = anchored_shell_text(program);
  } else if (contains(program, "/")) {
    program = absolute_path(program);
  }
  const std::string_view name = last_part(program, '/');
  const bool is_shell = name == "sh" || name == "bash";
  for (size_t at = line.words.size(); at-- > 1;) {
    const std::string& previous = line.words[at - 1];
    std::string& word = line.words[at];
    word = is_shell && previous == "-c" ? anchored_shell_text(word) : anchored_argument(previous, word);
  }
  return line;
}

}  // namespace spvshrink::oracle
