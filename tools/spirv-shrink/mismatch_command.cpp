#include <algorithm>

#include "device/comparison_flags.h"
#include "device/worker.h"
#include "failure/shrunk_commands.h"
#include "frame/print.h"
#include "ir/views.h"
#include "reflect/entry_points.h"
#include "report/picture.h"
#include "report/reproducer.h"
#include "shrink/shrinker.h"
#include "subcommands.h"
#include "support/files.h"
#include "workflow/subjects/mismatch_script.h"

namespace spvshrink::cli {
namespace {

using oracle::MismatchTest;

struct MismatchRequest {
  ShrinkFlags shrink;
  ComparisonFlags comparison;
  std::vector<std::string> partners;
  std::string image;
  bool shrink_arguments = false;
};

void declare_mismatch_request(Flags& flags, MismatchRequest& request) {
  flags.describe("IN -o OUT [options] -- COMMAND @@ @out",
                 "Shrinks a shader while it and what COMMAND makes of it give different results, or while two devices\n"
                 "disagree on it. The reference interpreter says who is wrong, and no undefined behaviour is added.\n"
                 "COMMAND may write @out in any input format.");
  add_comparison_flags(flags, request.comparison);
  add_shrink_args_flag(flags, request.shrink_arguments);
  flags.add("--with", "FILE", request.partners,
            "Take the other stage of the pipeline from FILE, and leave it as it is");
  flags.add("--image", "NAME.png", request.image,
            "Save where the result's pictures differ, with NAME.first.png and NAME.second.png");
  add_run_flags(flags, request.comparison.run);
  add_size_flag(flags, request.comparison.run.inputs);
  add_shrink_flags(flags, request.shrink, "1");
  add_report_flag(flags, request.shrink);
  flags.add_check([&request]() -> Status {
    const std::vector<std::string>& words = request.shrink.command;
    if (words.empty() && request.shrink_arguments) return Error{"--shrink-args needs a command"};
    return check_comparison_flags(request.comparison, words);
  });
}

// What the flags say of a module's pipeline. A script has its own.
Status add_stages(const MismatchRequest& request, const ir::Context& input, Session& session,
                  MismatchTest::Settings& settings) {
  const SearchFlags& search = request.shrink.search;
  const Result<ir::Index> entry = reflect::select_entry_point(input, search.input.source.entry);
  Result<std::vector<exec::Stage>> partners = load_partners(request.partners, search.input, session);
  if (!partners) return partners.error();
  settings.partners = *std::move(partners);
  Status fits = entry ? check_run_flags(settings.inputs, input, settings.partners) : entry.error();
  if (fits && !request.image.empty() && ir::EntryPoint(input[*entry]).model() != spv::ExecutionModel::Fragment &&
      settings.partners.empty())
    fits = Error{"--image needs a fragment shader"};
  if (!fits) return Error{io::input_name(request.shrink.in) + ": " + fits.error().message};
  settings.entry = ir::EntryPoint(input[*entry]).name();
  return {};
}

// Of the first side, the second and their difference.
std::array<std::string, 3> picture_paths(const std::string& image) {
  const std::string stem = has_extension(image, ".png") ? image.substr(0, image.size() - 4) : image;
  return {stem + ".first.png", stem + ".second.png", image};
}

Status save_pictures(const std::string& image, const std::optional<oracle::MismatchRuns>& runs) {
  const std::optional<report::Picture> first = runs ? report::picture_of(runs->first) : std::nullopt;
  const std::optional<report::Picture> second = runs ? report::picture_of(runs->second) : std::nullopt;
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

report::Evidence evidence_of(const workflow::MismatchFinding& finding, const reduce::Reduction& reduction,
                             const MismatchRequest& request, Session& session) {
  const ShrinkFlags& shrink = request.shrink;
  report::Evidence evidence = report::wrong_result_evidence(
      finding, reduction,
      recheck_of(request.comparison, shrink.command, shrink.search, installed_path_of_this_program()));
  const std::optional<oracle::CommandLine>& command = finding.settings.command;
  evidence.versions = report::describe_versions(command ? oracle::Chain{*command} : oracle::Chain(),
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
  oracle::Chain typed{{.words = shrink.command}};
  put_candidate_for_input(typed, shrink);
  shrink.command = typed.front().words;
  shrink.other_inputs = request.partners;
  std::ranges::copy(request.comparison.run.files, std::back_inserter(shrink.other_inputs));
  if (!request.image.empty()) std::ranges::copy(picture_paths(request.image), std::back_inserter(shrink.other_outputs));
  Result<workflow::Task> task = prepare_task(shrink, session);
  if (!task) return task.error();
  Result<MismatchTest::Settings> settings =
      comparison_settings(request.comparison, shrink.command, shrink.search, session);
  if (!settings) return settings.error();
  if (task->input.script) {
    if (has_data_flags(request.comparison.run.inputs) || !request.partners.empty())
      return Error{shrink.in + ": a script has its own stages and data, and takes no flags for them"};
    const auto refusal = workflow::take_first_mismatch(*task, *settings, shrink.search.input.for_scripts(session));
    if (!refusal) return refusal.error();
    if (*refusal) return explain_refusal(**refusal, shrink.in);
  } else if (const Status fits = add_stages(request, ir::Context(task->input.module), session, *settings); !fits) {
    return fits.error();
  }
  workflow::MismatchEvents events;
  if (request.shrink_arguments)
    events.on_shrunk_commands =
        shrunk_commands_printer(shrink, {.commands = {*settings->command}, .entry = settings->entry});
  std::optional<workflow::MismatchFinding> finding;
  if (!request.image.empty() || !shrink.report.empty() || has_extension(shrink.out, ".amber"))
    events.on_finding = [&](workflow::MismatchFinding found) {
      finding = std::move(found);
      return request.image.empty() ? Status() : save_pictures(request.image, finding->drawn);
    };
  const auto make_subject = [&](workflow::Task& whole, const std::optional<oracle::Packaging>& /*packaging*/) {
    return workflow::mismatch_subject(whole, *std::move(settings),
                                      {shrink.search.repetition, shrink.search.limits.seconds}, events);
  };
  const auto gather_evidence = [&](const reduce::Reduction& reduction) {
    return finding ? std::optional(evidence_of(*finding, reduction, request, session)) : std::nullopt;
  };
  const auto write_script = [&](ir::WordSpan /*result*/) -> Result<amber::WrittenScript> {
    return finding ? workflow::script_of(*finding) : Error{"the mismatch was not seen again in the result"};
  };
  return run_task(*task, make_subject, shrink, gather_evidence, write_script);
}

}  // namespace spvshrink::cli
