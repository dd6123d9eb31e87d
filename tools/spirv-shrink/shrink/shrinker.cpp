#include "shrink/shrinker.h"

#include <algorithm>

#include "io/output.h"
#include "oracle/command/named_files.h"
#include "oracle/command/shell_text.h"
#include "report/bucket_files.h"
#include "report/report_folder.h"
#include "report/summary.h"
#include "shrink/progress_display.h"
#include "subcommands.h"
#include "support/files.h"
#include "support/foreign_text.h"

namespace spvshrink::cli {
namespace {

bool defines_function(const ir::Module& module, ir::Id id) {
  return std::any_of(module.instructions.begin(), module.instructions.end(), [&](const ir::Instruction& instruction) {
    return instruction.is(ir::Op::OpFunction) && instruction.result == id;
  });
}

// An earlier result may hold GLSL too, and is no reason to refuse.
Status check_script_output(const ShrinkFlags& flags) {
  const bool is_earlier_result =
      path_exists(flags.out) && amber::is_script(flags.out) && !is_same_file(flags.in, flags.out);
  return is_earlier_result ? check_writable(flags.out) : check_module_output(flags.out);
}

std::vector<std::string> outputs_beside_out(const ShrinkFlags& flags) {
  std::vector<std::string> outputs = flags.other_outputs;
  if (!flags.stats_json.empty()) outputs.push_back(flags.stats_json);
  return outputs;
}

// OUT alone may be IN.
Status check_inputs_are_spared(const ShrinkFlags& flags, std::vector<std::string> inputs) {
  if (Status spared = check_spares_inputs(flags.out, inputs); !spared) return spared;
  if (!is_same_file(flags.in, flags.out)) inputs.push_back(flags.in);
  std::vector<std::string> outputs = outputs_beside_out(flags);
  if (!flags.report.empty())
    for (const char* name : report::kBucketFiles) outputs.push_back(flags.report + "/" + name);
  for (const std::string& output : outputs)
    if (Status spared = check_spares_inputs(output, inputs); !spared) return spared;
  return {};
}

Status check_outputs(const ShrinkFlags& flags) {
  if (Status writable = check_script_output(flags); !writable) return writable;
  if (Status spared = check_inputs_are_spared(flags, flags.other_inputs); !spared) return spared;
  for (const std::string& output : outputs_beside_out(flags)) {
    const auto is_it = [&](const char* name) { return is_same_file(output, flags.report + "/" + name); };
    if (!flags.report.empty() && std::ranges::any_of(report::kBucketFiles, is_it))
      return Error{output + ": --report writes it too"};
    if (is_same_file(output, flags.out)) return Error{output + ": it is OUT too"};
    if (Status writable = io::check_output(output); !writable) return writable;
  }
  return {};
}

// For the best so far of a result that is to become a script.
std::string free_assembly_path(const std::string& out) {
  std::string path = out + ".spvasm";
  for (unsigned number = 2; path_exists(path); ++number) path = out + "." + std::to_string(number) + ".spvasm";
  return path;
}

// As `put_candidate_for_input` did, but in the words that were typed.
void mark_input_in(std::vector<std::string>& words, const std::string& in) {
  const auto command = std::ranges::find(words, "--") + 1;
  oracle::Chain chain{{.words = {command, words.end()}}};
  std::vector<std::string*> steps;
  for (auto word = words.begin(); word + 1 < command; ++word) {
    if (*word == "--then") steps.push_back(&word[1]);
    if (word->starts_with("--then=")) steps.push_back(&*word);
  }
  for (const std::string* step : steps) chain.push_back({.words = {*step}});
  oracle::mark_input(chain, in);
  std::ranges::copy(chain.front().words, command);
  for (size_t at = 0; at < steps.size(); ++at) *steps[at] = chain[at + 1].words.front();
}

// The same command line, with OUT for IN.
std::string resuming_command(const ShrinkFlags& flags) {
  std::vector<std::string> words = flags.arguments;
  const auto separator = std::find(words.begin(), words.end(), "--");
  for (auto word = words.begin(); word != separator; ++word) {
    if (*word != flags.in || (word != words.begin() && (word[-1] == "--with" || word[-1] == "--stats-json"))) continue;
    *word = flags.out.starts_with('-') ? "./" + flags.out : flags.out;
    break;
  }
  if (flags.command_named_input && separator != words.end()) mark_input_in(words, flags.in);
  return flags.subcommand + " " + oracle::shell_quoted(words);
}

Result<Input> load_script(const ShrinkFlags& flags, Session& session) {
  if (flags.target_function) return Error{flags.in + ": --target-function needs a module, not a script"};
  Result<amber::Source> source = amber::Source::read(flags.in);
  if (!source) return source.error();
  return workflow::script_input({*std::move(source), flags.search.input.for_scripts(session)});
}

// The assembly is all that is left if Amber cannot express the result.
Result<int> replace_by_script(const std::string& assembly, const Result<amber::WrittenScript>& script,
                              const std::string& out) {
  if (!script) {
    print_error({out + " is not written: " + script.error().message + ". The result is in " + assembly});
    return kExitUnsupported;
  }
  if (const Status written = write_file_atomically(out, script->text); !written) return written.error();
  remove_tree(assembly);
  for (const std::string& caveat : script->caveats) print_warning(caveat);
  print_note("Made it into the script " + out);
  return kExitDone;
}

}  // namespace

int explain_refusal(const workflow::Refusal& refusal, const std::string& in) {
  print_error({io::input_name(in) + ": " + refusal.reason});
  print_command_output(refusal.output);
  if (refusal.cause == workflow::Refusal::Cause::Undefined) return kExitFound;
  if (refusal.cause == workflow::Refusal::Cause::Unsupported) return kExitUnsupported;
  return refusal.cause == workflow::Refusal::Cause::DeviceLost ? kExitDeviceLost : kExitError;
}

void put_candidate_for_input(oracle::Chain& commands, ShrinkFlags& flags) {
  flags.command_named_input = flags.in != "-" && oracle::mark_input(commands, flags.in);
  if (flags.command_named_input) print_note("The candidate takes the place of " + flags.in + " in the command.");
}

void add_shrink_flags(Flags& flags, ShrinkFlags& shrink, const std::string& default_jobs) {
  shrink.subcommand = flags.name();
  shrink.arguments = flags.arguments();
  flags.add_operand("IN", shrink.in);
  flags.add_command(shrink.command);
  add_output_flag(flags, shrink.out);
  flags.add("--stats-json", "FILE", shrink.stats_json, "Write sizes, calls and times as JSON");
  add_search_flags(flags, shrink.search, default_jobs);
  flags.section("The search");
  flags.add("--target-function", "ID", shrink.target_function, "Change only the body of the function with this id");
  flags.section("Options");
}

void add_report_flag(Flags& flags, ShrinkFlags& shrink) {
  flags.add("--report", "DIR", shrink.report, "Also write a bug report there, with a script that reproduces it");
}

Result<workflow::Task> prepare_task(const ShrinkFlags& flags, Session& session) {
  if (const Status writable = check_outputs(flags); !writable) return writable.error();
  session.set_time_limit(flags.search.max_time);
  Result<Input> input =
      amber::is_script(flags.in) ? load_script(flags, session) : load_input(flags.in, flags.search.input, session);
  if (!input) return input.error();
  Status prepared = input->script ? check_inputs_are_spared(flags, files_named_in(input->script->source())) : Status();
  if (prepared && !flags.report.empty()) prepared = report::prepare_lone_report(flags.report);
  if (!prepared) return prepared.error();
  Result<reduce::Options> options = search_options(flags.search, session);
  if (!options) return options.error();
  if (input->admission) options->validation = input->admission->rules_for_candidates();
  // As in spirv-reduce, 0 means all functions.
  options->target_function = ir::Id{flags.target_function.value_or(0)};
  if (options->target_function != ir::Id::None && !defines_function(input->module, options->target_function))
    return Error{io::input_name(flags.in) + ": --target-function: no function has the id " +
                 std::to_string(ir::raw(options->target_function))};
  return workflow::Task{.input = *std::move(input),
                        .options = *std::move(options),
                        .events = {.on_note = print_note, .on_warning = print_warning},
                        .no_undef = flags.search.no_undef,
                        .seconds_spent = [&session] { return session.seconds(); }};
}

Result<int> run_task(workflow::Task& task, const workflow::SubjectMaker& make_subject, const ShrinkFlags& flags,
                     const EvidenceSource& gather_evidence, const ScriptWriter& write_script) {
  const amber::Container* script = task.input.script.get();
  const bool becomes_script = script == nullptr && has_extension(flags.out, ".amber");
  if (becomes_script && !write_script)
    return Error{flags.out + ": only `crash --vulkan` and `mismatch` make an Amber script of a module"};
  if (script != nullptr && (has_extension(flags.out, ".spv") || io::is_assembly_path(flags.out)))
    return Error{flags.out + ": the result of a script is a script; name it .amber"};
  const std::string out = becomes_script ? free_assembly_path(flags.out) : flags.out;
  if (const Status free = becomes_script ? io::check_output(out) : Status(); !free) return free.error();

  // A file always holds the best so far; a stream gets only the result.
  const bool replaceable = io::is_replaceable(out);
  const auto save = [&](ir::WordSpan words) {
    if (script == nullptr) return io::write_module(out, words);
    return out == "-" ? print_result(script->text()) : write_file_atomically(out, script->text());
  };
  if (replaceable) task.events.on_confirmed = [&] { return save(task.input.words); };
  // The words of a script are no module, and its shaders are at hand in the result.
  std::optional<report::OriginTracker> tracker;
  if (script == nullptr) tracker.emplace(task.input.words);
  report::SourceLines lines;
  task.options.on_improvement = [&](ir::WordSpan best) {
    Status saved = replaceable ? save(best) : Status();
    if (tracker) tracker->follow(best);
    return saved;
  };
  std::optional<ProgressDisplay> display;
  task.events.on_search_start = [&] {
    display.emplace(script != nullptr ? ir::count_instructions(task.input.words)
                                      : task.input.module.instructions.size());
  };
  task.options.on_progress = [&](const reduce::Progress& progress) { display->update(progress); };
  task.events.on_search_end = [&](ir::WordSpan result) {
    display.reset();
    return save(result);
  };
  task.events.on_checked = [&](const workflow::Outcome& outcome) -> Status {
    // Who stopped the search does not want to wait for this, and an unchanged module has nothing to point at.
    const reduce::Reduction& reduction = *outcome.reduction;
    if (tracker && reduction.ending != reduce::Ending::Stopped && reduction.words != task.input.words)
      lines = report::source_lines(task.input.words, task.input.with_lines(), *tracker, reduction.words);
    if (!lines.empty()) print_note(trimmed("What is left came from:\n" + report::source_lines_text(lines, "  ")));
    print_note(report::summary_line(task, outcome, out));
    if (flags.stats_json.empty()) return {};
    const std::string json = report::statistics_json(task, outcome, lines);
    return flags.stats_json == "-" ? print_result(json) : write_file_atomically(flags.stats_json, json);
  };

  const Result<workflow::Outcome> outcome = workflow::shrink_input(task, make_subject);
  if (!outcome) return outcome.error();
  if (outcome->refusal) return explain_refusal(*outcome->refusal, flags.in);
  if (!outcome->reduction) return kExitError;
  if (outcome->reduction->ending == reduce::Ending::Stopped && replaceable && !becomes_script)
    print_note("To go on from here: " + resuming_command(flags));
  Result<int> status =
      becomes_script ? replace_by_script(out, write_script(outcome->reduction->words), flags.out) : kExitDone;
  if (!status || flags.report.empty()) return status;
  std::optional<report::Evidence> evidence = gather_evidence(*outcome->reduction);
  if (!evidence) {
    print_warning(task.options.stop.stop_requested() ? "no report is written after a stop"
                                                     : "no report is written, since the result was not seen to fail");
    return status;
  }
  const Status written = report::write_lone_report(
      flags.report, {io::input_name(flags.in), task.input.words, *outcome, lines, *std::move(evidence)});
  if (!written) return written.error();
  print_note("Report: " + flags.report + (flags.report.ends_with('/') ? "" : "/") + report::kMarkdownFile);
  return status;
}

}  // namespace spvshrink::cli
