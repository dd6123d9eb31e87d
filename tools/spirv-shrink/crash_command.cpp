#include <fmt/core.h>

#include <algorithm>

#include "failure/side_results.h"
#include "oracle/script_test.h"
#include "subcommands.h"
#include "support/files.h"

namespace spvshrink::cli {
namespace {

using ToolVerdict = oracle::ToolRun::Verdict;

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

// Why this run on the input gives nothing to keep, or "".
std::string objection_to(const oracle::ToolRun& run, const CrashRequest& request) {
  if (run.verdict == ToolVerdict::Unsupported) return "the device does not support the module";
  if (run.verdict == ToolVerdict::TimedOut)
    return "the command timed out; --hang SECONDS shrinks a hang, and --timeout gives it longer";
  const std::string ending = describe_ending(run.process);
  if (request.tool.hang && run.process.ending != ProcessResult::Ending::TimedOut)
    return fmt::format("the command does not hang: it {} after {:.2f} s", ending, run.process.seconds);
  if (!request.match) return run.verdict == ToolVerdict::Failed ? "" : "the command does not fail: it " + ending;
  if (oracle::WantedFailure(*request.match, false).shown_by(run)) return "";
  return "--match finds nothing in the output of the command, which " + ending;
}

// Under --repeat, the input has that many chances to fail.
Result<oracle::ToolRun> run_tool_on_input(oracle::Tool& tool, const reduce::Trial& input, const CrashRequest& request,
                                          FirstRun& cost) {
  for (cost.calls = 1;; ++cost.calls) {
    Result<oracle::ToolRun> run = tool.run(input.words, input.cancel);
    if (!run) return Error{"cannot run the command: " + run.error().message};
    cost.seconds = run->process.seconds;
    if (objection_to(*run, request).empty() || cost.calls >= request.shrink.search.repetition.repeat) return run;
  }
}

oracle::WantedFailure announce_failure(const oracle::ToolRun& run, const CrashRequest& request, const Input& input) {
  const bool failed = run.verdict == ToolVerdict::Failed;
  if (failed) print_note(fmt::format("Signature{}: {}", run.signature.weak ? " (weak)" : "", run.signature.text));
  if (request.match) {
    print_note(request.tool.hang ? "Keeping any hang that --match finds." : "Keeping whatever --match finds.");
    return {*request.match, failed};
  }
  if (run.signature.weak && !request.tool.hang)
    print_warning("no message or stack identifies this failure, so the result may fail for another reason");
  return {run.signature.text, input.module};
}

Status shrink_failure(Shrinker& shrinker, oracle::Tool& tool, const oracle::WantedFailure& wanted,
                      const CrashRequest& request, FirstRun first_run) {
  oracle::OtherFailures others;
  const auto test = [&](const reduce::Trial& trial) -> Result<bool> {
    const Result<oracle::ToolRun> run = tool.run(trial.words, trial.cancel);
    if (!run) return run.error();
    if (wanted.shown_by(*run)) return true;
    others.note(*run, trial.words);
    return false;
  };
  const Result<reduce::Reduction> reduction = shrinker.run(test, first_run);
  if (!reduction) return reduction.error();
  const std::stop_token stop = shrinker.options().stop;
  Status saved = save_other_failures(others, request.shrink.out);
  if (!saved || !request.shrink_arguments || stop.stop_requested()) return saved;
  // Last, so that OUT fails under the whole command as well as under the short one.
  return print_shrunk_command(request.shrink, tool.settings(), wanted, {reduction->words, 0, stop});
}

}  // namespace

Result<int> crash_command(Flags& flags, Session& session) {
  CrashRequest request;
  declare_crash_request(flags, request);
  if (const std::optional<int> status = flags.parse()) return *status;
  apply_vulkan_rules(request.tool, request.shrink.search);

  Result<Shrinker> shrinker = Shrinker::prepare(request.shrink, session);
  if (!shrinker) return shrinker.error();
  mark_input_in_command(request.shrink);
  const Result<ChosenTool> chosen = choose_tool(request.tool, request.shrink.command, request.shrink.search);
  if (!chosen) return chosen.error();
  shrinker->options().jobs = chosen->jobs;
  const std::optional<double> timeout = chosen->settings.limits.seconds;
  oracle::Tool tool(chosen->settings);
  tool.set_timeout(timeout.value_or(oracle::kFirstRunTimeout));

  FirstRun cost;
  const Result<oracle::ToolRun> first =
      run_tool_on_input(tool, {shrinker->input().words, 0, session.stop_token()}, request, cost);
  if (!first) return first.error();
  if (first->verdict == ToolVerdict::Cancelled) return kExitError;
  if (const std::string objection = objection_to(*first, request); !objection.empty()) {
    print_error({io::input_name(request.shrink.in) + ": " + objection});
    print_command_output(first->output());
    return first->verdict == ToolVerdict::Unsupported ? kExitUnsupported : kExitError;
  }

  tool.set_timeout(timeout.value_or(oracle::default_timeout(cost.seconds)));
  const oracle::WantedFailure wanted = announce_failure(*first, request, shrinker->input());
  const Status done = shrink_failure(*shrinker, tool, wanted, request, cost);
  return done ? Result<int>(kExitDone) : done.error();
}

}  // namespace spvshrink::cli
