#include "oracle/anchored_command.h"

#include <algorithm>

#include "oracle/output_text.h"
#include "oracle/shell_text.h"
#include "support/files.h"

namespace spvshrink::oracle {
namespace {

bool names_local_file(const std::string& word) {
  if (word.starts_with('/') || word.starts_with('-') || !path_exists(word)) return false;
  return !is_folder(word) || contains(word, "/") || word == "." || word == "..";
}

// Also the value in "--config=file".
std::string anchored_argument(const std::string& word) {
  if (names_local_file(word)) return absolute_path(word);
  const std::string value(after(word, "="));
  return names_local_file(value) ? std::string(before(word, "=")) + "=" + absolute_path(value) : word;
}

// Only words outside quotes, which the shell takes as they stand.
std::string anchored_shell_text(std::string_view text) {
  std::string script;
  for (size_t at = 0, end = 0; at < text.size(); at = end) {
    const bool quoted = text[at] == '\'' || text[at] == '"';
    end = quoted ? std::min(text.find(text[at], at + 1), text.size() - 1) + 1
                 : std::max(std::min(text.find_first_of(" \t\n;|&<>()'\"", at), text.size()), at + 1);
    const std::string word(text.substr(at, end - at));
    const bool is_searched_program = at == 0 && !contains(word, "/");
    script += !quoted && !is_searched_program && names_local_file(word) ? shell_quoted(absolute_path(word)) : word;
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
  std::transform(line.words.begin() + 1, line.words.end(), line.words.begin() + 1, anchored_argument);
  return line;
}

}  // namespace spvshrink::oracle
