#include "oracle/command/command_line.h"

#include <algorithm>
#include <cctype>

#include "support/files.h"

namespace spvshrink::oracle {
namespace {

bool is_assignment(const std::string& word) {
  const auto end = std::find_if(word.begin(), word.end(),
                                [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; });
  return end != word.begin() && end != word.end() && *end == '=' && (word[0] < '0' || word[0] > '9');
}

// The length of the marker at the start of `text`, or 0.
size_t marker_length(std::string_view text, bool has_output) {
  if (text.starts_with("@@")) return 2;
  return has_output && text.starts_with("@out") ? 4 : 0;
}

std::string fill_markers(std::string_view word, const std::string& candidate, const std::string& output) {
  std::string filled;
  while (!word.empty()) {
    const size_t marker = marker_length(word, !output.empty());
    if (marker == 0) {
      filled += word[0];
    } else {
      filled += word[1] == '@' ? candidate : output;
    }
    word.remove_prefix(std::max<size_t>(marker, 1));
  }
  return filled;
}

// Replaces markers by variables, quoted to suit the quotes that they stand in.
std::string markers_to_variables(std::string_view text, bool has_output) {
  std::string script;
  char quote = '\0';
  while (!text.empty()) {
    size_t length = marker_length(text, has_output);
    if (length > 0) {
      const std::string toggle = quote != '\0' ? std::string(1, quote) : "";
      script.append(toggle).append(text[1] == '@' ? "\"$spirv_shrink_in\"" : "\"$spirv_shrink_out\"").append(toggle);
    } else {
      length = text[0] == '\\' && quote != '\'' && text.size() > 1 ? 2 : 1;
      if (text[0] == quote) {
        quote = '\0';
      } else if (quote == '\0' && (text[0] == '"' || text[0] == '\'')) {
        quote = text[0];
      }
      script += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return script;
}

}  // namespace

Result<CommandLine> CommandLine::parse(const std::vector<std::string>& given) {
  if (given.empty()) return Error{"no command was given"};
  CommandLine line;
  auto first = given.begin();
  for (; first + 1 != given.end() && is_assignment(*first); ++first)
    line.environment.emplace_back(first->substr(0, first->find('=')), first->substr(first->find('=') + 1));
  line.words.assign(first, given.end());

  const Result<std::string> program = find_program(Command{line.words, line.environment});
  if (program) return line;
  line.first_is_shell_text = first->find_first_of(" \t\n") != std::string::npos && !path_exists(*first);
  if (!line.first_is_shell_text) return program.error();
  return line;
}

Command CommandLine::with_paths(const std::string& candidate, const std::string& output) const {
  Command command{{}, environment};
  for (const std::string& word : words) command.arguments.push_back(fill_markers(word, candidate, output));
  if (std::none_of(words.begin(), words.end(), [](const std::string& word) { return word.find("@@") != word.npos; }))
    command.arguments.push_back(candidate);
  if (!first_is_shell_text) return command;

  const std::string script = "spirv_shrink_in=$1 spirv_shrink_out=$2; shift 2; " +
                             markers_to_variables(words[0], !output.empty()) +
                             (command.arguments.size() > 1 ? " \"$@\"" : "");
  command.arguments.erase(command.arguments.begin());
  command.arguments.insert(command.arguments.begin(), {"/bin/sh", "-c", script, "sh", candidate, output});
  return command;
}

}  // namespace spvshrink::oracle
