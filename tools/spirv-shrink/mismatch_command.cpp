#include <algorithm>

#include "device/run_flags.h"
#include "device/worker.h"
#include "failure/shrunk_commands.h"
#include "ir/views.h"
#include "reflect/entry_points.h"
#include "shrink/shrinker.h"
#include "subcommands.h"
#include "workflow/subjects/subjects.h"

namespace spvshrink::cli {
namespace {

using oracle::MismatchTest;

struct MismatchRequest {
  ShrinkFlags shrink;
  RunFlags run;
  std::vector<std::string> against;
  double tolerance = 1e-4;
  bool shrink_arguments = false;
};

void declare_mismatch_request(Flags& flags, MismatchRequest& request) {
  flags.describe(
      "IN -o OUT [options] -- COMMAND @@ @out",
      "Shrinks a compute shader while it and what COMMAND makes of it give different results, or while two\n"
      "drivers disagree on it. No undefined behaviour is added. COMMAND may write @out in any input format.");
  flags.add("--against", "DEVICE|NAME=VALUE", request.against,
            "Run the second side on this device, or with this environment variable; COMMAND is then optional");
  flags.add("--tolerance", "X", request.tolerance,
            "Floats agree within X, relative to the larger or to 1 (default: 1e-4)");
  add_shrink_args_flag(flags, request.shrink_arguments);
  add_run_flags(flags, request.run);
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

Result<MismatchTest::Settings> mismatch_settings(const MismatchRequest& request, const ir::Context& input) {
  const SearchFlags& search = request.shrink.search;
  MismatchTest::Settings settings{.device = device_worker(request.run.device, {}),
                                  .inputs = request.run.inputs,
                                  .limits = search.limits,
                                  .tolerance = request.tolerance};
  const Result<ir::Index> entry = reflect::select_entry_point(input, search.input.source.entry);
  const Status fits = entry ? check_run_flags(settings.inputs, input) : entry.error();
  if (!fits) return Error{io::input_name(request.shrink.in) + ": " + fits.error().message};
  settings.entry = ir::EntryPoint(input[*entry]).name();
  settings.inputs.validate = !search.input.no_validate;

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

}  // namespace

Result<int> mismatch_command(Flags& flags, Session& session) {
  MismatchRequest request;
  declare_mismatch_request(flags, request);
  if (const std::optional<int> status = flags.parse()) return *status;

  const ShrinkFlags& shrink = request.shrink;
  Result<workflow::Task> task = prepare_task(shrink, session);
  if (!task) return task.error();
  Result<MismatchTest::Settings> settings = mismatch_settings(request, ir::Context(task->input.module));
  if (!settings) return settings.error();
  workflow::ShrunkCommandsEvent printer;
  if (request.shrink_arguments)
    printer = shrunk_commands_printer(shrink, {.commands = {*settings->command}, .entry = settings->entry});
  const auto subject = workflow::mismatch_subject(*task, *std::move(settings), shrink.search.repetition, printer);
  return run_task(*task, *subject, shrink);
}

}  // namespace spvshrink::cli
