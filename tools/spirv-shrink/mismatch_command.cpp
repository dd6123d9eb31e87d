#include <algorithm>
#include <deque>

#include "device/run_flags.h"
#include "device/worker.h"
#include "failure/shrunk_commands.h"
#include "frame/print.h"
#include "ir/views.h"
#include "reflect/entry_points.h"
#include "report/picture.h"
#include "shrink/shrinker.h"
#include "subcommands.h"
#include "support/files.h"
#include "workflow/subjects/mismatch_script.h"
#include "workflow/subjects/subjects.h"

namespace spvshrink::cli {
namespace {

using oracle::MismatchTest;

struct MismatchRequest {
  ShrinkFlags shrink;
  RunFlags run;
  std::vector<std::string> against;
  std::vector<std::string> partners;
  std::string image;
  std::optional<double> tolerance;
  bool allow_undefined = false;
  bool shrink_arguments = false;
};

void declare_mismatch_request(Flags& flags, MismatchRequest& request) {
  flags.describe("IN -o OUT [options] -- COMMAND @@ @out",
                 "Shrinks a shader while it and what COMMAND makes of it give different results, or while two devices\n"
                 "disagree on it. The reference interpreter says who is wrong, and no undefined behaviour is added.\n"
                 "COMMAND may write @out in any input format.");
  flags.add("--against", "DEVICE|NAME=VALUE", request.against,
            "Run the second side on this device or `reference`, or with this variable; COMMAND is then optional");
  flags.add("--tolerance", "X", request.tolerance,
            "Floats also agree within X, relative to the larger or to 1 (default: what Vulkan allows)");
  flags.add_switch("--allow-undefined", request.allow_undefined, "Go on although the input has undefined behaviour");
  add_shrink_args_flag(flags, request.shrink_arguments);
  flags.add("--with", "FILE", request.partners,
            "Take the other stage of the pipeline from FILE, and leave it as it is");
  flags.add("--image", "NAME.png", request.image,
            "Save where the result's pictures differ, with NAME.first.png and NAME.second.png");
  add_run_flags(flags, request.run);
  add_size_flag(flags, request.run.inputs);
  add_shrink_flags(flags, request.shrink, "1");
  flags.add_check([&request]() -> Status {
    const std::vector<std::string>& words = request.shrink.command;
    if (words.empty() && request.shrink_arguments) return Error{"--shrink-args needs a command"};
    if (words.empty()) return request.against.empty() ? Error{"give a COMMAND, or --against"} : Status();
    const auto has_output = [](const std::string& word) {
      return oracle::count_markers(word, oracle::kOutputMarker) > 0;
    };
    return std::any_of(words.begin(), words.end(), has_output) ? Status() : Error{"COMMAND needs @out for its output"};
  });
}

// What the flags say of a module's pipeline. A script has its own.
Status add_stages(const MismatchRequest& request, const ir::Context& input, Session& session,
                  MismatchTest::Settings& settings) {
  const SearchFlags& search = request.shrink.search;
  const Result<ir::Index> entry = reflect::select_entry_point(input, search.input.source.entry);
  std::deque<ir::Context> partners;
  std::vector<const ir::Context*> stages{&input};
  InputFlags partner_flags = search.input;
  partner_flags.source.entry = partner_flags.source.stage = "";
  for (const std::string& path : request.partners) {
    Result<Input> partner = load_input(path, partner_flags, session);
    if (!partner) return partner.error();
    settings.partners.push_back({partner->words});
    stages.push_back(&partners.emplace_back(std::move(partner->module)));
  }
  Status fits = entry ? check_run_flags(settings.inputs, stages) : entry.error();
  if (fits && !request.image.empty() && ir::EntryPoint(input[*entry]).model() != spv::ExecutionModel::Fragment &&
      partners.empty())
    fits = Error{"--image needs a fragment shader"};
  if (!fits) return Error{io::input_name(request.shrink.in) + ": " + fits.error().message};
  settings.entry = ir::EntryPoint(input[*entry]).name();
  return {};
}

Result<MismatchTest::Settings> mismatch_settings(const MismatchRequest& request, Session& session) {
  const SearchFlags& search = request.shrink.search;
  MismatchTest::Settings settings{.device = device_worker(request.run.device, {}),
                                  .reference = exec::reference::open_reference,
                                  .needs_device = !request.run.device.empty(),
                                  .inputs = request.run.inputs,
                                  .limits = search.limits,
                                  .tolerance = request.tolerance,
                                  .allow_undefined = request.allow_undefined};
  settings.inputs.validate = !search.input.no_validate;
  settings.inputs.validators = &session.validators();

  if (!request.shrink.command.empty()) {
    Result<oracle::CommandLine> command = oracle::CommandLine::parse(request.shrink.command);
    if (!command) return Error{"cannot run the command: " + command.error().message};
    settings.command = *std::move(command);
  }
  std::string selector = request.run.device;
  Environment environment;
  for (const std::string& other : request.against) {
    const size_t equals = other.find('=');
    if (equals == std::string::npos) selector = other;
    if (equals != std::string::npos) environment.emplace_back(other.substr(0, equals), other.substr(equals + 1));
  }
  if (!request.against.empty()) settings.other_device = device_worker(selector, environment);
  return settings;
}

// Of the first side, the second and their difference.
std::array<std::string, 3> picture_paths(const std::string& image) {
  const std::string stem = has_extension(image, ".png") ? image.substr(0, image.size() - 4) : image;
  return {stem + ".first.png", stem + ".second.png", image};
}

Status check_picture_paths(const MismatchRequest& request) {
  std::vector<std::string> shaders = request.partners;
  shaders.insert(shaders.end(), {request.shrink.in, request.shrink.out});
  for (const std::string& path : picture_paths(request.image))
    if (Status free = check_picture_path(path, shaders); !free) return free;
  return {};
}

Status save_pictures(const std::string& image, const oracle::MismatchRuns& runs) {
  const std::optional<report::Picture> first = report::picture_of(runs.first);
  const std::optional<report::Picture> second = report::picture_of(runs.second);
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

}  // namespace

Result<int> mismatch_command(Flags& flags, Session& session) {
  MismatchRequest request;
  declare_mismatch_request(flags, request);
  if (const std::optional<int> status = flags.parse()) return *status;

  const ShrinkFlags& shrink = request.shrink;
  if (const Status free = request.image.empty() ? Status() : check_picture_paths(request); !free) return free.error();
  Result<workflow::Task> task = prepare_task(shrink, session);
  if (!task) return task.error();
  Result<MismatchTest::Settings> settings = mismatch_settings(request, session);
  if (!settings) return settings.error();
  if (task->input.script) {
    if (has_data_flags(request.run.inputs) || !request.partners.empty())
      return Error{shrink.in + ": a script has its own stages and data, and takes no flags for them"};
    const auto refusal = workflow::take_first_mismatch(*task, *settings, shrink.search.input.for_scripts(session));
    if (!refusal) return refusal.error();
    if (*refusal) return explain_refusal(**refusal, shrink.in);
  } else if (const Status fits = add_stages(request, ir::Context(task->input.module), session, *settings); !fits) {
    return fits.error();
  }
  workflow::MismatchEvents events;
  if (!request.image.empty())
    events.on_pictures = [&](const oracle::MismatchRuns& runs) { return save_pictures(request.image, runs); };
  if (request.shrink_arguments)
    events.on_shrunk_commands =
        shrunk_commands_printer(shrink, {.commands = {*settings->command}, .entry = settings->entry});
  Result<amber::WrittenScript> script = Error{"the mismatch was not seen again in the result"};
  if (has_extension(shrink.out, ".amber"))
    events.on_evidence = [&](const Result<amber::WrongResult>& evidence, const std::string& judgement) {
      script = evidence ? amber::script_that_checks(*evidence, judgement) : evidence.error();
    };
  const auto make_subject = [&](workflow::Task& whole, const std::optional<oracle::Packaging>& /*packaging*/) {
    return workflow::mismatch_subject(whole, *std::move(settings), shrink.search.repetition, events);
  };
  return run_task(*task, make_subject, shrink, std::nullopt, [&](ir::WordSpan /*result*/) { return script; });
}

}  // namespace spvshrink::cli
