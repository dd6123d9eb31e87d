#include "failure/shrunk_commands.h"
#include "failure/tool_flags.h"
#include "oracle/reproduction.h"
#include "report/report_folder.h"
#include "report/reproducer.h"
#include "shrink/shrinker.h"
#include "subcommands.h"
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
      "the same message or stack. The candidate's path replaces @@, or goes last. If COMMAND writes SPIR-V to\n"
      "@out, an invalid module there is a failure too.");
  add_tool_flags(flags, request.tool);
  const auto read_pattern = [&request](const std::string& text) -> Status {
    Result<oracle::OutputPattern> pattern = oracle::OutputPattern::compile(text);
    if (!pattern) return pattern.error();
    request.match = *std::move(pattern);
    return {};
  };
  flags.add_custom("--match", "REGEX", read_pattern,
                   "Keep any failure whose output or signature matches, as in grep -E");
  add_shrink_args_flag(flags, request.shrink_arguments);
  flags.section("Options");
  add_shrink_flags(flags, request.shrink, "all cores");
  add_report_flag(flags, request.shrink);
  flags.add_check([&request]() -> Status {
    if (request.shrink_arguments && request.tool.vulkan) return Error{"--shrink-args needs a command, not --vulkan"};
    return check_tool_flags(request.tool, request.shrink.command, request.shrink.search);
  });
}

}  // namespace

Result<int> crash_command(Flags& flags, Session& session) {
  CrashRequest request;
  declare_crash_request(flags, request);
  if (const std::optional<int> status = flags.parse()) return *status;
  apply_vulkan_rules(request.tool, request.shrink.search);

  ShrinkFlags& shrink = request.shrink;
  shrink.other_inputs = request.tool.partners;
  Result<workflow::Task> task = prepare_task(shrink, session);
  if (!task) return task.error();
  Result<ChosenTool> chosen = choose_tool(request.tool, shrink.command, shrink.search, session);
  if (!chosen) return chosen.error();
  oracle::ToolSettings& tool = chosen->settings;
  put_candidate_for_input(tool.commands, shrink);
  // The faults that were excused in the input are not the command's.
  if (task->input.admission) tool.output_rules = task->input.admission->rules;
  tool.watched = request.match;
  task->options.jobs = chosen->jobs;
  workflow::CrashSettings settings{tool, request.match, shrink.out};
  if (request.shrink_arguments) settings.on_shrunk_commands = shrunk_commands_printer(shrink, tool);
  std::optional<report::Evidence> evidence;
  if (!shrink.report.empty())
    settings.on_last_run = [&](const oracle::ToolSettings& least, const oracle::ToolRun& run, bool failed,
                               ir::WordSpan result) {
      evidence = report::failure_evidence(run.signature.text, least, chosen->driver, run, result);
      evidence->reproduced = failed;
      evidence->command = chosen->text;
      // What was typed may name IN, or have flags that are not needed.
      if (!request.tool.vulkan)
        evidence->invocation =
            oracle::typed_reproduction(least, task->input.script ? report::kAmberFile : report::kReducedFile, result);
      evidence->versions = report::describe_versions(least.commands, chosen->driver, task->options.stop);
      report::add_amber_script(*evidence, task->input.script.get(), chosen->write_script, chosen->driver, result);
    };
  if (request.shrink_arguments && task->input.script) return Error{"--shrink-args needs a module, not a script"};
  const auto make_subject = [&](workflow::Task& part, const std::optional<oracle::Packaging>& packaging) {
    settings.tool.packaging = packaging;
    return workflow::crash_subject(part, settings, shrink.search.repetition);
  };
  const auto write_script = [&](ir::WordSpan result) {
    return chosen->write_script(result, "A failure of " + chosen->driver);
  };
  return run_task(
      *task, make_subject, shrink, [&](const reduce::Reduction& /*reduction*/) { return evidence; },
      chosen->write_script ? ScriptWriter(write_script) : nullptr);
}

}  // namespace spvshrink::cli
