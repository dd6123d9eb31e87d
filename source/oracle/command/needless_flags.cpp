#include "oracle/command/needless_flags.h"

#include "oracle/command/output_text.h"

namespace spvshrink::oracle {
namespace {

bool is_droppable_flag(const std::string& word) {
  return word.starts_with('-') && word != "--" && !contains(word, "@@");
}

// How many words to try dropping at `at`, most first.
std::vector<size_t> drop_lengths(const std::vector<std::string>& words, size_t at) {
  if (!is_droppable_flag(words[at])) return {};
  size_t end = at + 1;
  // Without `-c SCRIPT`, a shell would run the shader as its script.
  if (end < words.size() && !words[end].starts_with('-') && (words[at] == "-c" || contains(words[end], " "))) return {};
  while (end < words.size() && !words[end].starts_with('-') && !contains(words[end], "@@")) ++end;
  return end > at + 1 ? std::vector<size_t>{end - at, 1} : std::vector<size_t>{1};
}

}  // namespace

Result<CommandLine> drop_needless_flags(CommandLine line,
                                        const std::function<Result<bool>(const CommandLine&)>& still_fails) {
  for (bool dropped = true; std::exchange(dropped, false);) {
    // From the end, since passes after the one that fails never ran.
    for (size_t at = line.words.size(); at-- > 1;) {
      for (const size_t length : drop_lengths(line.words, at)) {
        CommandLine shorter = line;
        const auto first = shorter.words.begin() + static_cast<ptrdiff_t>(at);
        shorter.words.erase(first, first + static_cast<ptrdiff_t>(length));
        const Result<bool> fails = still_fails(shorter);
        if (!fails) return fails.error();
        if (!*fails) continue;
        line = std::move(shorter);
        dropped = true;
        break;
      }
    }
  }
  return line;
}

}  // namespace spvshrink::oracle
