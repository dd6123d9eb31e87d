#include <fmt/format.h>

#include "device/run_flags.h"
#include "failure/shrunk_commands.h"
#include "failure/tool_flags.h"
#include "io/output.h"
#include "oracle/reproduction.h"
#include "report/reproducer.h"
#include "shrink/retyped_command.h"
#include "shrink/shrinker.h"
#include "subcommands.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/paths.h"
#include "support/replace_file.h"
#include "workflow/subjects/case_files.h"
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
      "@out, an invalid module there is a failure too. Of a Fossilize archive, one pipeline is left, with its\n"
      "stages and its state shrunk.");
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
  add_shrink_flags(flags, request.shrink);
  flags.reword("-j,--jobs", kSafeJobsHelp);
  add_report_flag(flags, request.shrink);
  flags.add_check([&request]() -> Status {
    if (request.shrink_arguments && request.tool.vulkan) return Error{"--shrink-args needs a command, not --vulkan"};
    ShrinkFlags& shrink = request.shrink;
    shrink.partners = request.tool.partners;
    // They become part of the case, and so are no longer for `run`.
    if (becomes_pipeline(shrink)) {
      request.tool.partners.clear();
      shrink.inputs = {.spec = std::exchange(request.tool.spec, {}),
                       .features = std::exchange(request.tool.features, {})};
    }
    if (shrink.archive.is_archive &&
        !(request.tool.partners.empty() && request.tool.features.empty() && request.tool.spec.empty()))
      return Error{"an archive has its own stages, features and constants, and takes no --with, --feature or --spec"};
    return check_tool_flags(request.tool, request.shrink.command, request.shrink.search);
  });
}

// Named after the signature. A file that is there already may have been edited, so it stays.
Result<std::string> save_other_failure(const std::string& out, const std::string& signature, const ir::Case& shader,
                                       const FileLedger& files) {
  const std::string extension = io::is_assembly_path(out) ? ".spvasm" : shader.extension();
  std::string stem = io::is_replaceable(out) ? out : "spirv-shrink";
  if (has_extension(stem, extension)) stem.resize(stem.size() - extension.size());
  stem += fmt::format(".other-{:08x}", hash_text(signature) >> 32);
  Result<std::string> contents = workflow::contents_for(extension, shader);
  if (!contents) return contents;
  for (unsigned number = 1;; ++number) {
    const std::string path = stem + (number > 1 ? fmt::format("-{}", number) : "") + extension;
    if (const Result<std::string> there = read_file(path, contents->size()); there && *there == *contents) return path;
    if (path_exists(path) || !files.is_free(path)) continue;
    const Status written = write_file_atomically(path, *contents);
    return written ? Result<std::string>(path) : written.error();
  }
}

Status save_other_failures(const oracle::OtherFailures& others, const std::string& out, const FileLedger& files) {
  print_note(counted(others.smallest().size(), "other failure") + " met on the way" +
             (others.some_left_out() ? ", and more that are left out:" : ":"));
  for (const auto& [signature, shader] : others.smallest()) {
    const Result<std::string> path = save_other_failure(out, signature, shader, files);
    if (!path) return path.error();
    print_note(fmt::format("  {}\n    {} ({})", signature, *path, counted(shader.instruction_count(), "instruction")));
  }
  return {};
}

}  // namespace

Result<int> crash_command(Flags& flags, Session& session) {
  CrashRequest request;
  declare_crash_request(flags, request);
  if (const std::optional<int> status = flags.parse()) return *status;
  if (!request.shrink.archive.is_archive) apply_vulkan_rules(request.tool, request.shrink.search);

  ShrinkFlags& shrink = request.shrink;
  Result<oracle::Chain> commands = tool_commands(request.tool, shrink.command, shrink.search);
  if (!commands) return commands.error();
  if (!request.tool.vulkan) put_candidate_for_input(*commands, shrink);
  session.files().runs(*commands);
  if (commands->size() == 1 && commands->front().is_our_run) shrink.makes = Makes::SameFormatOrScript;
  Result<workflow::Task> task = prepare_task(shrink, session);
  if (!task) return task.error();
  // A constant that no stage has is most likely a slip.
  if (!request.tool.spec.empty() && task->input.given.is_module()) {
    const Result<std::vector<exec::Stage>> partners =
        load_partners(request.tool.partners, shrink.search.input, session);
    const Status fits = partners ? check_run_flags({.inputs = {.spec = request.tool.spec}},
                                                   ir::Context(*ir::parse(task->input.given.words())), *partners)
                                 : partners.error();
    if (!fits) return Error{io::input_name(shrink.in) + ": " + fits.error().message};
  }
  Result<ChosenTool> chosen = choose_tool(request.tool, *std::move(commands), shrink.command, shrink.search, session);
  if (!chosen) return chosen.error();
  oracle::ToolSettings& tool = chosen->settings;
  // The faults that were excused in the input are not the command's.
  if (task->input.admission) tool.output_rules = task->input.admission->rules;
  tool.runner.watched = request.match;
  task->options.jobs = chosen->jobs;
  workflow::CrashSettings settings{tool, request.match, !request.tool.bounds.empty()};
  settings.on_other_failures = [&](const oracle::OtherFailures& others) {
    return save_other_failures(others, shrink.out, session.files());
  };
  if (request.shrink_arguments) settings.on_shrunk_commands = shrunk_commands_printer(shrink, tool);
  std::optional<report::Evidence> evidence;
  if (!shrink.report.empty())
    settings.on_last_run = [&](const oracle::ToolSettings& least, const oracle::ToolRun& run, bool failed,
                               const ir::Case& result) {
      evidence = report::failure_evidence(run.signature.text, least, chosen->driver, run, result);
      evidence->reproduced = failed;
      evidence->command = chosen->text;
      // What was typed may name IN, or have flags that are not needed.
      if (!request.tool.vulkan)
        evidence->invocation = oracle::typed_reproduction(least, report::reduced_file(result), result);
      evidence->versions = report::describe_versions(least.commands(), chosen->driver, task->options.stop);
      report::add_amber_script(*evidence, chosen->write_script, chosen->driver, result);
    };
  const auto write_script = [&](ir::WordSpan result) -> Result<amber::WrittenScript> {
    if (!chosen->write_script) return Error{"Amber cannot ask for a driver's statistics"};
    return chosen->write_script(result, "A failure of " + chosen->driver);
  };
  return run_task(
      *task, *workflow::crash_subject(*task, settings, shrink.search.repetition), shrink,
      [&](const reduce::Reduction& /*reduction*/) { return evidence; }, write_script);
}

}  // namespace spvshrink::cli
