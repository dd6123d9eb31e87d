#include <algorithm>

#include "device/comparison_flags.h"
#include "device/found_data.h"
#include "device/worker.h"
#include "failure/shrunk_commands.h"
#include "frame/print.h"
#include "ir/views.h"
#include "reflect/entry_points.h"
#include "report/mismatch_text.h"
#include "report/picture.h"
#include "report/reproducer.h"
#include "shrink/retyped_command.h"
#include "shrink/shrinker.h"
#include "subcommands.h"
#include "support/paths.h"
#include "workflow/subjects/mismatch_script.h"

namespace spvshrink::cli {
namespace {

using oracle::MismatchSettings;

struct MismatchRequest {
  ShrinkFlags shrink;
  ComparisonFlags comparison;
  std::vector<std::string> partners;
  std::string image;
  bool shrink_arguments = false;
};

void declare_mismatch_request(Flags& flags, MismatchRequest& request) {
  flags.describe("IN -o OUT [options] (-- COMMAND @@ @out | --against DEVICE)",
                 "Shrinks a shader while it and what COMMAND makes of it give different results, or while two devices\n"
                 "disagree on it. The reference interpreter says who is wrong, and no undefined behaviour is added.\n"
                 "COMMAND may write @out in any input format.");
  add_comparison_flags(flags, request.comparison);
  add_command_flags(flags, request.comparison.command, "Run NEXT after COMMAND, and compare the last @out");
  add_shrink_args_flag(flags, request.shrink_arguments);
  flags.add("--with", "FILE", request.partners,
            "Take the other stage of the pipeline from FILE, and leave it as it is");
  flags.add("--image", "NAME.png", request.image,
            "Save where the result's pictures differ, with NAME.first.png and NAME.second.png");
  add_run_flags(flags, request.comparison.run);
  add_size_flag(flags, request.comparison.run.inputs);
  add_shrink_flags(flags, request.shrink);
  add_report_flag(flags, request.shrink);
  flags.reword("-o,--output",
               "The result: a binary, assembly (.spvasm), new GLSL (.frag, ...), .amber, or - for stdout");
  flags.add_check([&request]() -> Status {
    const std::vector<std::string>& words = request.shrink.command;
    if (words.empty() && request.shrink_arguments) return Error{"--shrink-args needs a command"};
    return check_comparison_flags(request.comparison, words);
  });
}

// What the flags say of a module's pipeline. A script has its own.
Status add_stages(const MismatchRequest& request, const ir::Context& input, Session& session,
                  MismatchSettings& settings) {
  const SearchFlags& search = request.shrink.search;
  const Result<ir::Index> entry = reflect::select_entry_point(input, search.input.source.entry);
  Result<std::vector<exec::Stage>> partners = load_partners(request.partners, search.input, session);
  if (!partners) return partners.error();
  std::ranges::copy(*partners, std::back_inserter(settings.job.stages));
  Status fits = entry ? check_run_flags(request.comparison.run, input, *partners) : entry.error();
  if (fits && !request.image.empty() && ir::EntryPoint(input[*entry]).model() != spv::ExecutionModel::Fragment &&
      partners->empty())
    fits = Error{"--image needs a fragment shader"};
  if (!fits) return Error{io::input_name(request.shrink.in) + ": " + fits.error().message};
  settings.job.stages.front().entry = ir::EntryPoint(input[*entry]).name();
  return {};
}

// Of the first side, the second and their difference.
std::array<std::string, 3> picture_paths(const std::string& image) {
  const std::string stem = has_extension(image, ".png") ? image.substr(0, image.size() - 4) : image;
  return {stem + ".first.png", stem + ".second.png", image};
}

Status save_pictures(const std::string& image, const std::optional<std::array<exec::Outcome, 2>>& runs) {
  const std::optional<report::Picture> first = runs ? report::picture_of(runs->front()) : std::nullopt;
  const std::optional<report::Picture> second = runs ? report::picture_of(runs->back()) : std::nullopt;
  if (!first || !second) {
    print_warning("the result draws no picture to save");
    return {};
  }
  const std::array paths = picture_paths(image);
  Status saved = report::write_png(paths[0], *first);
  if (saved) saved = report::write_png(paths[1], *second);
  if (saved) saved = report::write_png(paths[2], report::difference_of(*first, *second));
  if (saved) print_note("Wrote " + paths[0] + ", " + paths[1] + " and their difference, " + paths[2]);
  return saved;
}

Status enter_files(const MismatchRequest& request, const oracle::Chain& commands, Session& session) {
  session.files().runs(commands);
  for (const std::string& path : request.partners) session.files().reads(path);
  for (const std::string& path : request.comparison.run.files) session.files().reads(path);
  Status entered;
  for (const std::string& path : picture_paths(request.image))
    if (entered && !request.image.empty()) entered = add_side_output(path, "--image", session);
  return entered;
}

report::Evidence evidence_of(const workflow::MismatchFinding& finding, const reduce::Reduction& reduction,
                             const MismatchRequest& request, Session& session) {
  const ShrinkFlags& shrink = request.shrink;
  const std::optional<oracle::Runner>& command = finding.settings.command;
  const std::string program = installed_path_of_this_program();
  report::Evidence evidence = report::wrong_result_evidence(
      finding, reduction,
      request.shrink_arguments ? recheck_of(request.comparison, command->commands(), shrink.search, program)
                               : recheck_of(request.comparison, shrink.command, shrink.search, program));
  evidence.versions = report::describe_versions(command ? command->commands() : oracle::Chain(),
                                                report::device_list({finding.first_device, finding.second_device}),
                                                session.stop_token());
  return evidence;
}

}  // namespace

Result<int> mismatch_command(Flags& flags, Session& session) {
  MismatchRequest request;
  declare_mismatch_request(flags, request);
  if (const std::optional<int> status = flags.parse()) return *status;

  ShrinkFlags& shrink = request.shrink;
  shrink.makes = Makes::ModuleOfAnyInput;
  Result<oracle::Chain> commands = parse_commands(shrink.command, request.comparison.command);
  if (!commands) return commands.error();
  if (!commands->empty()) put_candidate_for_input(*commands, shrink);
  if (shrink.command_named_input) mark_input_as_typed(shrink.command, request.comparison.command.then, shrink.in);
  if (const Status entered = enter_files(request, *commands, session); !entered) return entered.error();
  Result<workflow::Task> task = prepare_task(shrink, session);
  if (!task) return task.error();
  MismatchSettings settings = comparison_settings(request.comparison, *std::move(commands), shrink.search, session);
  workflow::MismatchEvents events = report::mismatch_events(task->events);
  if (!task->input.given.is_module()) {
    if (shrink.archive.is_archive && !(request.partners.empty() && request.comparison.run.inputs.spec.empty()))
      return Error{shrink.in + ": an archive has its own stages and specialization, and takes no flags for them"};
    if (!shrink.archive.is_archive && (has_data_flags(request.comparison.run.inputs) || !request.partners.empty()))
      return Error{shrink.in + ": a script has its own stages and data, and takes no flags for them"};
    const auto rejection = workflow::take_first_mismatch(*task, settings, shrink.search.input.for_scripts(session),
                                                         shrink.search.repetition, events);
    if (!rejection)
      return shrink.archive.is_archive ? Error{shrink.in + ": " + rejection.error().message} : rejection.error();
    if (*rejection) return explain_rejection(**rejection, shrink.in);
  } else if (const Status fits =
                 add_stages(request, ir::Context(*ir::parse(task->input.given.words())), session, settings);
             !fits) {
    return fits.error();
  }
  if (settings.command) settings.command->entry = settings.shader().entry;
  if (request.shrink_arguments) events.on_shrunk_commands = shrunk_commands_printer(shrink, {*settings.command});
  events.on_found_data = found_data_saver(shrink, request.partners, request.comparison.run.device, session);
  std::optional<workflow::MismatchFinding> finding;
  events.wants_least_data = !shrink.report.empty() || has_extension(shrink.out, ".amber");
  if (!request.image.empty() || events.wants_least_data)
    events.on_finding = [&](workflow::MismatchFinding found) {
      finding = std::move(found);
      return request.image.empty() ? Status() : save_pictures(request.image, finding->drawn);
    };
  const std::unique_ptr<workflow::Subject> subject = workflow::mismatch_subject(
      *task, std::move(settings), {shrink.search.repetition, shrink.search.limits.seconds}, events);
  const auto gather_evidence = [&](const reduce::Reduction& reduction) {
    return finding ? std::optional(evidence_of(*finding, reduction, request, session)) : std::nullopt;
  };
  const auto write_script = [&](ir::WordSpan /*result*/) -> Result<amber::WrittenScript> {
    return finding ? report::script_of(*finding, driver_variables())
                   : Error{"the mismatch was not seen again in the result"};
  };
  return run_task(*task, *subject, shrink, gather_evidence, write_script);
}

}  // namespace spvshrink::cli
