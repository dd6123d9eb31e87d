#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace spvshrink::oracle {

struct ShellWords {
  std::vector<std::string> words;      // Without quotes and escapes, and without operators.
  std::vector<size_t> command_starts;  // The first word, and each after an operator that ends a command.
  bool is_plain = true;                // A shell would do no more than run these words.
};

ShellWords split_shell_words(std::string_view text);

}  // namespace spvshrink::oracle
