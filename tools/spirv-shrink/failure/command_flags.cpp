#include "failure/command_flags.h"

#include "frame/print.h"
#include "oracle/command/shared_paths.h"
#include "support/foreign_text.h"

namespace spvshrink::cli {

void add_command_flags(Flags& flags, CommandFlags& command, const std::string& what_next_does) {
  flags.add("--then", "'NEXT @out'", command.then, what_next_does + "; may be repeated. @stage is vert, frag, ...");
  flags.add_switch("--cwd", command.cwd, "Run in this folder, not in scratch folders; the default is then -j 1");
}

Result<oracle::Chain> parse_commands(const std::vector<std::string>& first, const CommandFlags& flags) {
  if (first.empty()) return oracle::Chain();
  Result<oracle::CommandLine> line = oracle::CommandLine::parse(first);
  if (!line) return Error{"cannot run the command: " + line.error().message};
  oracle::Chain commands{*line};
  for (const std::string& text : flags.then) {
    if (line = oracle::CommandLine::parse_step(text); !line) return Error{"--then: " + line.error().message};
    commands.push_back(*line);
  }
  return commands;
}

bool names_output(const std::vector<std::string>& first, const CommandFlags& flags) {
  const auto has_output = [](const std::string& word) {
    return oracle::count_markers(word, oracle::kOutputMarker) > 0;
  };
  return std::ranges::any_of(first, has_output) || std::ranges::any_of(flags.then, has_output);
}

oracle::Runner runner_for(oracle::Chain commands, const CommandFlags& flags) {
  using Place = oracle::Runner::Place;
  oracle::Runner runner(std::move(commands), flags.cwd ? Place::OurFolder : Place::Scratch);
  for (const std::string& folder : runner.layout().shared_folders)
    print_warning(folder + " is too large to copy, so the command gets the real folder");
  return runner;
}

unsigned safe_jobs(const oracle::Runner& runner) {
  if (runner.place() == oracle::Runner::Place::OurFolder) return 1;
  const std::vector<std::string>& folders = runner.layout().shared_folders;
  const std::optional<std::string> shared =
      folders.empty() ? oracle::path_shared_by_runs(runner.commands()) : folders.front();
  if (!shared) return available_cores();
  print_note("Jobs would share " + printable(*shared) + ", so there is only one. If that does no harm, give -j.");
  return 1;
}

}  // namespace spvshrink::cli
