#include <fmt/core.h>

#include <algorithm>

#include "failure/tool_flags.h"
#include "oracle/command/shell_text.h"
#include "shrink/shrinker.h"
#include "subcommands.h"
#include "support/files.h"
#include "workflow/subjects/subjects.h"

namespace spvshrink::cli {
namespace {

struct CrashRequest {
  ShrinkFlags shrink;
  ToolFlags tool;
  std::optional<oracle::OutputPattern> match;
  bool shrink_arguments = false;
};

void declare_crash_request(Flags& flags, CrashRequest& request) {
  flags.describe(
      "IN -o OUT [options] (-- COMMAND [ARG...] | --vulkan)",
      "Shrinks a SPIR-V module while COMMAND fails on it in the same way: the same signal or exit status, and\n"
      "the same message or stack. The candidate's path replaces @@, or goes last.");
  add_tool_flags(flags, request.tool);
  const auto read_pattern = [&request](const std::string& text) -> Status {
    Result<oracle::OutputPattern> pattern = oracle::OutputPattern::compile(text);
    if (!pattern) return pattern.error();
    request.match = *std::move(pattern);
    return {};
  };
  flags.add_custom("--match", "REGEX", read_pattern,
                   "Keep any failure whose output or signature matches, as in grep -E");
  flags.add_switch("--shrink-args", request.shrink_arguments, "Then print the command without its needless flags");
  flags.section("Options");
  add_shrink_flags(flags, request.shrink, "all cores");
  flags.add_check([&request]() -> Status {
    if (request.shrink_arguments && request.tool.vulkan) return Error{"--shrink-args needs a command, not --vulkan"};
    return check_tool_flags(request.tool, request.shrink.command, request.shrink.search);
  });
}

// A command that was pasted as it failed names IN, and would never look at a candidate.
void mark_input_in_command(ShrinkFlags& flags) {
  const auto has_marker = [](const std::string& word) { return word.find("@@") != word.npos; };
  if (flags.in == "-" || std::any_of(flags.command.begin(), flags.command.end(), has_marker)) return;
  const auto named = std::find_if(flags.command.begin(), flags.command.end(),
                                  [&](const std::string& word) { return is_same_file(word, flags.in); });
  if (named == flags.command.end()) return;
  print_note("The candidate takes the place of " + *named + " in the command.");
  *named = "@@";
}

Status print_shrunk_command(const ShrinkFlags& flags, const oracle::CommandLine& given,
                            const oracle::CommandLine& least) {
  print_note(fmt::format("The failure needs {} of the command's {}:", least.words.size() - 1,
                         counted(given.words.size() - 1, "argument")));
  const std::string text = oracle::shell_text(least, oracle::shell_quoted(flags.out));
  if (flags.out != "-" && flags.stats_json != "-") return print_result(text + "\n");
  print_note(text);
  return {};
}

}  // namespace

Result<int> crash_command(Flags& flags, Session& session) {
  CrashRequest request;
  declare_crash_request(flags, request);
  if (const std::optional<int> status = flags.parse()) return *status;
  apply_vulkan_rules(request.tool, request.shrink.search);

  ShrinkFlags& shrink = request.shrink;
  Result<workflow::Task> task = prepare_task(shrink, session);
  if (!task) return task.error();
  mark_input_in_command(shrink);
  const Result<ChosenTool> chosen = choose_tool(request.tool, shrink.command, shrink.search);
  if (!chosen) return chosen.error();
  task->options.jobs = chosen->jobs;
  workflow::CrashSettings settings{chosen->settings, request.match, shrink.out, shrink.command};
  if (request.shrink_arguments) settings.on_shrunk_command = std::bind_front(print_shrunk_command, std::cref(shrink));
  return run_task(*task, *workflow::crash_subject(*task, std::move(settings), shrink.search.repetition), shrink);
}

}  // namespace spvshrink::cli
