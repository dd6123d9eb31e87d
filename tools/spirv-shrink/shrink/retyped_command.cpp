#include "shrink/retyped_command.h"

#include <algorithm>

#include "oracle/command/named_files.h"
#include "oracle/command/shell_text.h"
#include "support/foreign_text.h"

namespace spvshrink::cli {
namespace {

// In a whole command line of ours.
void mark_input_in(std::vector<std::string>& words, const std::string& in) {
  const auto first = std::ranges::find(words, "--") + 1;
  std::vector<std::string> command(first, words.end());
  std::vector<std::string*> places;
  std::vector<std::string> steps;
  for (auto word = words.begin(); word + 1 < first; ++word) {
    if (*word != "--then" && !word->starts_with("--then=")) continue;
    places.push_back(*word == "--then" ? &word[1] : &*word);
    steps.push_back(*places.back());
  }
  mark_input_as_typed(command, steps, in);
  std::ranges::copy(command, first);
  for (size_t at = 0; at < steps.size(); ++at) *places[at] = steps[at];
}

// With its value, wherever it stands before the command.
void erase_flag(std::vector<std::string>& words, const std::string& flag) {
  for (auto word = words.begin(); word != words.end() && *word != "--";) {
    const ptrdiff_t length = *word == flag ? 2 : word->starts_with(flag + "=") ? 1 : 0;
    word = length > 0 ? words.erase(word, word + length) : word + 1;
  }
}

}  // namespace

void put_candidate_for_input(oracle::Chain& commands, ShrinkFlags& flags) {
  flags.command_named_input = flags.in != "-" && oracle::mark_input(commands, flags.in);
}

void mark_input_as_typed(std::vector<std::string>& command, std::vector<std::string>& steps, const std::string& in) {
  oracle::Chain chain{{.words = command, .first_is_shell_text = contains(command.front(), " ")}};
  for (const std::string& step : steps) chain.push_back({.words = {step}, .first_is_shell_text = true});
  oracle::mark_input(chain, in);
  command = chain.front().words;
  for (size_t at = 0; at < steps.size(); ++at) steps[at] = chain[at + 1].words.front();
}

std::string resuming_command(const ShrinkFlags& flags) {
  std::vector<std::string> words = flags.arguments;
  if (!flags.archive.hash.empty()) erase_flag(words, "--pipeline");
  for (const char* flag : {"--with", "--feature", "--spec"})
    if (becomes_pipeline(flags)) erase_flag(words, flag);
  const auto separator = std::find(words.begin(), words.end(), "--");
  for (auto word = words.begin(); word != separator; ++word) {
    const bool is_input = *word == flags.in || (flags.archive.is_archive && word->starts_with(flags.in + "#"));
    if (!is_input || (word != words.begin() && (word[-1] == "--with" || word[-1] == "--stats-json"))) continue;
    *word = flags.best_so_far.starts_with('-') ? "./" + flags.best_so_far : flags.best_so_far;
    break;
  }
  if (flags.command_named_input && separator != words.end()) mark_input_in(words, flags.in);
  return flags.subcommand + " " + oracle::shell_quoted(words);
}

}  // namespace spvshrink::cli
