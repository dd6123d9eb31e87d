#pragma once

#include <string>
#include <vector>

#include "support/process.h"

namespace spvshrink::oracle {

// A command as the user gave it, waiting for a candidate's path.
struct CommandLine {
  // Takes the forms that spirv-reduce does: a program with arguments, NAME=VALUE before it, or a first word that is a
  // whole shell command. The error is for a program that cannot be run.
  static Result<CommandLine> parse(const std::vector<std::string>& given);

  // Puts `candidate` in place of every "@@", or else last, and `output`, if any, in place of every "@out". No shell
  // ever parses either path.
  Command with_paths(const std::string& candidate, const std::string& output = "") const;

  Environment environment;
  std::vector<std::string> words;
  bool first_is_shell_text = false;
};

}  // namespace spvshrink::oracle
