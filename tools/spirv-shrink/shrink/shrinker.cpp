#include "shrink/shrinker.h"

#include <algorithm>
#include <cstdio>

#include "io/output.h"
#include "oracle/stage_name.h"
#include "output/glsl_process.h"
#include "output/text_results.h"
#include "report/bucket_files.h"
#include "report/pipeline/pipeline_text.h"
#include "report/report_folder.h"
#include "report/summary.h"
#include "shrink/progress_display.h"
#include "shrink/retyped_command.h"
#include "subcommands.h"
#include "support/foreign_text.h"
#include "support/paths.h"
#include "support/replace_file.h"
#include "workflow/narrowing.h"
#include "workflow/subjects/case_files.h"
#include "workflow/subjects/conversions.h"

namespace spvshrink::cli {
namespace {

// Numeric ids need no check, so they stay where a limit leaves no calls for one.
bool has_calls_for_assembly(const ShrinkFlags& flags, const reduce::Reduction& reduction) {
  const uint64_t limit = flags.search.step_limit.value_or(UINT64_MAX);
  constexpr size_t kMostChecksOfResult = 3;
  return reduction.ending == reduce::Ending::Minimal &&
         reduction.statistics.calls + kMostChecksOfResult + workflow::kCallsForAssembly <= limit;
}

// The assembly is all that is left if Amber cannot express the result.
Result<int> replace_by_script(const std::string& assembly, const Result<amber::WrittenScript>& script,
                              const std::string& out) {
  if (!script) {
    print_error({out + " is not written: " + script.error().message + ". The result is in " + assembly});
    return exit_status_of(Failure::Kind::Unsupported);
  }
  if (const Status written = write_file_atomically(out, script->text); !written) return written.error();
  std::remove(assembly.c_str());
  for (const std::string& caveat : script->caveats) print_warning(caveat);
  print_note("Made it into the script " + out);
  return kExitDone;
}

// The file that was shrunk stays, unless the new one is seen to fail in the same way.
Result<int> convert_result(const ir::Case& result, workflow::Subject& subject, const ShrinkFlags& flags,
                           const std::stop_token& stop) {
  const workflow::PipelineFormat format = *workflow::pipeline_format_of(flags.out);
  const Result<workflow::ConvertedFile> file = convert_pipelines(result, format);
  if (!file) {
    print_error({flags.out + " is not written: " + file.error().message + ". The result is in " + flags.best_so_far});
    return exit_status_of(Failure::Kind::Unsupported);
  }
  if (const Status written = write_file_atomically(flags.out, file->bytes); !written) return written.error();
  for (const std::string& caveat : file->caveats) print_warning(caveat);
  const ir::Case converted =
      ir::case_of_file(file->bytes, format == workflow::PipelineFormat::Archive ? ".foz" : ".amber");
  const bool is_our_run = flags.makes == Makes::SameFormatOrScript;
  const Result<bool> shown = is_our_run && !stop.stop_requested() ? subject.test({converted, 0, stop}) : false;
  if (!shown) return shown.error();
  if (*shown) std::remove(flags.best_so_far.c_str());
  print_note("Made it into " + flags.out +
             (*shown ? ", which fails in the same way." : ". That is untested, so " + flags.best_so_far + " stays."));
  return kExitDone;
}

// Shrinking in place is how a run is resumed, but the other pipelines may hold other bugs.
Status keep_whole_archive(const ir::Case& archive, const ShrinkFlags& flags) {
  if (ir::collection_of(archive)->size() == 1 || !is_same_file(flags.in, flags.best_so_far)) return {};
  const std::string path = io::free_path_beside(flags.in, ".whole.foz");
  Status written = workflow::write_case(path, archive);
  if (written) print_note("All its pipelines are kept in " + path);
  return written;
}

// These need stages. The exit status says whether all that was asked for is there.
int explain_missing_outputs(const ShrinkFlags& flags) {
  int status = kExitDone;
  for (const std::string& path : {flags.out, flags.stats_json, flags.report}) {
    if (path.empty() || path == flags.best_so_far) continue;
    print_error({path + " is not written, since no pipeline was shrunk"});
    status = exit_status_of(Failure::Kind::Unsupported);
  }
  return status;
}

// Nothing if the task now has stages to shrink. Otherwise the exit status.
Result<std::optional<int>> narrow_archive(workflow::Task& task, workflow::Subject& subject, const ShrinkFlags& flags) {
  std::optional<ir::Case> best;
  const bool replaceable = io::is_replaceable(flags.best_so_far);
  task.options.on_improvement = [&](const ir::Case& fewer) {
    if (Status kept = best ? Status() : keep_whole_archive(fewer, flags); !kept) return kept;
    best = fewer;
    return replaceable ? workflow::write_case(flags.best_so_far, fewer) : Status();
  };
  const Result<workflow::Narrowing> narrowing = workflow::narrow(task, subject);
  task.options.on_improvement = nullptr;
  if (!narrowing) return best ? Error{flags.in + ": " + narrowing.error().message} : narrowing.error();
  if (narrowing->is_loaded) return std::optional<int>();
  if (narrowing->rejection) return std::optional(explain_rejection(*narrowing->rejection, flags.in));
  if (!best) return std::optional(kExitError);
  if (const Status written = replaceable ? Status() : workflow::write_case(flags.best_so_far, *best); !written)
    return written.error();
  print_note("Wrote " + counted(ir::collection_of(*best)->size(), "pipeline") + " to " + flags.best_so_far);
  if (task.options.stop.stop_requested() && replaceable) print_note("To go on from here: " + resuming_command(flags));
  return std::optional(explain_missing_outputs(flags));
}

}  // namespace

int explain_rejection(const workflow::Rejection& rejection, const std::string& in) {
  const int status = explain_failure(rejection.failure, io::input_name(in));
  print_command_output(rejection.output);
  return status;
}

void add_shrink_flags(Flags& flags, ShrinkFlags& shrink) {
  shrink.subcommand = flags.name();
  shrink.arguments = flags.arguments();
  flags.add_operand("IN", shrink.in);
  flags.add_command(shrink.command);
  add_output_flag(flags, shrink.out);
  add_pipeline_flag(flags, shrink.in, shrink.archive);
  flags.add("--stats-json", "FILE", shrink.stats_json, "Write sizes, calls and times as JSON");
  add_search_flags(flags, shrink.search);
  flags.section("The search");
  flags.add("--target-function", "ID", shrink.target_function, "Change only the body of the function with this id");
  flags.section("Options");
}

void add_report_flag(Flags& flags, ShrinkFlags& shrink) {
  flags.add("--report", "DIR", shrink.report, "Also write a bug report there, with a script that reproduces it");
}

Result<int> run_task(workflow::Task& task, workflow::Subject& subject, ShrinkFlags& flags,
                     const EvidenceSource& gather_evidence, const ScriptWriter& write_script) {
  if (ir::collection_of(task.input.given) != nullptr) {
    const Result<std::optional<int>> ended = narrow_archive(task, subject, flags);
    if (!ended || *ended) return ended ? Result<int>(**ended) : ended.error();
  }
  const std::string& out = flags.best_so_far;
  const bool changes_format = out != flags.out && !task.input.given.is_module();
  const bool becomes_script = out != flags.out && io::is_assembly_path(out);
  const bool becomes_glsl = out != flags.out && !changes_format && !becomes_script;
  const std::string& entry = flags.search.input.source.entry;
  // A file always holds the best so far; a stream gets only the result.
  const bool replaceable = io::is_replaceable(out);
  task.events.on_confirmed = [&] {
    if (flags.command_named_input) print_note("The candidate takes the place of " + flags.in + " in the command.");
    return replaceable ? workflow::write_case(out, task.input.given) : Status();
  };
  report::SourceTracker tracker(task.input);
  report::SourceLines lines;
  task.options.on_improvement = [&](const ir::Case& best) {
    Status saved = replaceable ? workflow::write_case(out, best) : Status();
    tracker.follow(best);
    return saved;
  };

  std::optional<ProgressDisplay> display;
  task.events.on_search_start = [&] { display.emplace(task.start.instruction_count()); };
  task.options.on_progress = [&](const reduce::Progress& progress) { display->update(progress); };
  task.events.on_search_end = [&](const ir::Case& result) {
    display.reset();
    return workflow::write_case(out, result);
  };
  Result<workflow::ReadableForms> forms = workflow::ReadableForms();
  task.events.on_checked = [&](workflow::Outcome outcome) -> Status {
    // A rerun with --target-function needs the same ids.
    const bool is_assembly = replaceable && io::is_assembly_path(flags.out) && !flags.target_function;
    const bool has_report = !flags.report.empty();
    forms = workflow::check_forms(task, subject, outcome,
                                  has_report || (is_assembly && has_calls_for_assembly(flags, *outcome.reduction)),
                                  has_report || becomes_glsl ? glsl_writer(entry) : nullptr);
    if (!forms) return forms.error();
    outcome.check_calls += forms->calls;
    if (is_assembly) {
      const Result<std::string> binary = finish_assembly(out, outcome.reduction->result, *forms);
      if (!binary) return binary.error();
      flags.needed_binary = *binary;
    }
    // Who stopped the search does not want to wait for this.
    if (outcome.reduction->ending != reduce::Ending::Stopped) lines = tracker.lines_of(outcome.reduction->result);
    if (!lines.empty()) print_note(trimmed("What is left came from:\n" + report::source_lines_text(lines, "  ")));
    if (const std::vector<std::string>& needed = outcome.reduction->needed; !needed.empty())
      print_note(trimmed("Of the pipeline, it needs:\n" + report::needs_text(needed, "  ")));
    print_note(report::summary_line(task, outcome, out));
    if (flags.stats_json.empty()) return {};
    const std::string json = report::statistics_json(task, outcome, lines);
    return flags.stats_json == "-" ? print_result(json) : write_file_atomically(flags.stats_json, json);
  };

  const Result<workflow::Outcome> outcome = workflow::shrink(task, subject);
  if (!outcome) return outcome.error();
  if (outcome->rejection) return explain_rejection(*outcome->rejection, flags.in);
  if (!outcome->reduction) return kExitError;
  if (outcome->reduction->ending == reduce::Ending::Stopped && replaceable && !becomes_script)
    print_note("To go on from here: " + resuming_command(flags));
  Result<int> status =
      becomes_script ? replace_by_script(out, write_script(outcome->reduction->result.words()), flags.out) : kExitDone;
  if (changes_format) status = convert_result(outcome->reduction->result, subject, flags, task.options.stop);
  if (becomes_glsl)
    status = write_glsl(flags.out, forms->glsl, out, oracle::stage_name(outcome->reduction->result.words(), entry));
  if (becomes_glsl && status && *status == kExitDone) print_note(glsl_verdict(flags.out, *forms, out));
  if (!status || flags.report.empty()) return status;
  std::optional<report::Evidence> evidence = gather_evidence(*outcome->reduction);
  if (!evidence) {
    print_warning(task.options.stop.stop_requested() ? "no report is written after a stop"
                                                     : "no report is written, since the result was not seen to fail");
    return status;
  }
  const Status written = report::write_lone_report(flags.report, {io::input_name(flags.in), task.input.given, *outcome,
                                                                  lines, *std::move(evidence), *std::move(forms)});
  if (!written) return written.error();
  print_note("Report: " + flags.report + (flags.report.ends_with('/') ? "" : "/") + report::kMarkdownFile);
  return status;
}

}  // namespace spvshrink::cli
