#include "device/run_flags.h"
#include "io/output.h"
#include "ir/context.h"
#include "report/bucket_files.h"
#include "report/report_folder.h"
#include "shrink/shrinker.h"
#include "subcommands.h"
#include "support/foreign_text.h"
#include "support/paths.h"
#include "support/replace_file.h"
#include "workflow/subjects/case_files.h"
#include "workflow/subjects/conversions.h"

namespace spvshrink::cli {
namespace {

// Also chooses the file that holds the best so far.
Status check_outputs(ShrinkFlags& flags, const ir::Case& input, Session& session) {
  FileLedger& files = session.files();
  const bool in_place = is_same_file(flags.in, flags.out);
  // The other pipelines of an archive would be lost, and so would the module.
  if (!in_place || !flags.archive.hash.empty() || (flags.archive.is_archive && flags.makes == Makes::ModuleOfAnyInput))
    files.reads(flags.in);
  for (const auto& [name, path] : input.is_module() ? std::map<std::string, std::string>() : input.state->companions)
    files.reads(path);

  const ir::Case result = flags.makes == Makes::ModuleOfAnyInput ? ir::Case() : input;
  const bool becomes_script =
      result.is_module() && flags.makes != Makes::SameFormat && has_extension(flags.out, ".amber");
  const bool changes_format =
      !result.is_module() && workflow::pipeline_format_of(flags.out) && !has_extension(flags.out, result.extension());
  const bool is_beside = becomes_script || changes_format || (result.is_module() && io::is_new_glsl_path(flags.out));
  flags.best_so_far =
      is_beside ? io::free_path_beside(flags.out, becomes_script ? ".spvasm" : result.extension()) : flags.out;
  files.writes(flags.out, "OUT");
  if (is_beside) files.writes(flags.best_so_far, "OUT");
  for (const char* name : report::kBucketFiles)
    if (!flags.report.empty()) files.writes_in_report(flags.report + "/" + name, "--report");

  Status status = add_side_output(flags.stats_json, "--stats-json", session);
  if (status) status = files.check();
  if (status && !flags.report.empty()) status = report::check_names_suit_report(result);
  // The source text in a script is never replaced either.
  if (status && in_place) status = io::check_output(flags.out);
  if (status && is_beside) status = check_writable(flags.out);
  return status ? check_result_path(flags.best_so_far, result) : status;
}

Result<workflow::Input> read_input(const ShrinkFlags& flags, Session& session) {
  const InputFlags& reading = flags.search.input;
  workflow::ReadOptions options{reading.for_sources(session), reading.for_scripts(session)};
  if (!becomes_pipeline(flags)) return workflow::read_case(flags.archive.path_for(flags.in), options);

  std::vector<std::string> paths = flags.partners;
  paths.insert(paths.begin(), flags.in);
  std::vector<workflow::Input> modules;
  for (const std::string& path : paths) {
    Result<workflow::Input> input = workflow::read_case(path, options);
    if (input && !input->given.is_module()) return Error{path + ": --with needs a module"};
    const Result<std::optional<ir::Admission>> admitted =
        input ? admit(input->given, path, reading, session) : input.error();
    if (!admitted) return admitted.error();
    input->given.stages.front().name = last_part(io::input_name(path), '/');
    modules.push_back(*std::move(input));
    session.files().reads(path);
    options.source.entry = options.source.stage = "";
  }
  std::vector<exec::Stage> partners;
  for (size_t at = 1; at < modules.size(); ++at) partners.push_back({modules[at].given.words()});
  if (const Status fits =
          check_run_flags({.inputs = flags.inputs}, ir::Context(*ir::parse(modules.front().given.words())), partners);
      !fits)
    return Error{io::input_name(flags.in) + ": " + fits.error().message};
  Result<workflow::Input> whole = workflow::pipeline_of_modules(modules, reading.source.entry, flags.inputs,
                                                                *workflow::pipeline_format_of(flags.out));
  if (!whole) return Error{io::input_name(flags.in) + ": " + whole.error().message};
  return whole;
}

// Where one shader or a few pipelines are to be taken, they are validated once that is known.
Status admit_case(workflow::Input& input, const ShrinkFlags& flags, Session& session) {
  if (input.given.is_module()) {
    Result<std::optional<ir::Admission>> admission = admit(input.given, flags.in, flags.search.input, session);
    if (admission) input.admission = *admission;
    return admission ? Status() : admission.error();
  }
  if (flags.target_function)
    return Error{flags.in + ": --target-function needs a module, not " +
                 (input.given.extension() == ".foz" ? "a pipeline" : "a script")};
  if (flags.makes == Makes::ModuleOfAnyInput || ir::collection_of(input.given) != nullptr) return {};
  const Status admitted =
      workflow::admit_what_can_be(input, flags.search.input.validation(session), {.on_warning = print_warning});
  if (!admitted) return Error{flags.in + ": " + admitted.error().message};
  const bool has_work = std::ranges::count(input.given.stages, false, &ir::Case::Stage::is_fixed) > 0;
  return has_work || flags.archive.is_archive ? Status()
                                              : Error{flags.in + ": the script has no shader that can be shrunk"};
}

}  // namespace

bool becomes_pipeline(const ShrinkFlags& flags) {
  if (flags.archive.is_archive || amber::is_script(flags.in) || flags.makes == Makes::ModuleOfAnyInput) return false;
  return has_extension(flags.out, ".foz") || (has_extension(flags.out, ".amber") && !flags.partners.empty());
}

Result<workflow::Task> prepare_task(ShrinkFlags& flags, Session& session) {
  session.set_time_limit(flags.search.max_time);
  const InputFlags& reading = flags.search.input;
  Result<workflow::Input> input = read_input(flags, session);
  Status prepared = input ? check_outputs(flags, input->given, session) : input.error();
  if (prepared) prepared = admit_case(*input, flags, session);
  if (prepared && !flags.report.empty()) prepared = report::prepare_lone_report(flags.report, {.on_note = print_note});
  if (!prepared) return prepared.error();
  Result<reduce::Options> options = search_options(flags.search, session);
  if (!options) return options.error();
  if (input->admission) options->validation = input->admission->rules_for_candidates();
  // As in spirv-reduce, 0 means all functions.
  const ir::Id function = options->target_function = ir::Id{flags.target_function.value_or(0)};
  if (function != ir::Id::None && !ir::Context(*ir::parse(input->given.words())).function_named(function).valid())
    return Error{io::input_name(flags.in) + ": --target-function: no function has the id " +
                 std::to_string(ir::raw(function))};
  return workflow::Task{.input = *std::move(input),
                        .options = *std::move(options),
                        .events = {.on_note = print_note, .on_warning = print_warning},
                        .smallest = flags.search.smallest,
                        .no_undef = flags.search.no_undef,
                        .rules_for_faults = reading.rules(session),
                        .seconds_spent = [&session] { return session.seconds(); }};
}

}  // namespace spvshrink::cli
