#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "amber/runner.h"
#include "device/archive_run.h"
#include "device/run_flags.h"
#include "device/statistic_flags.h"
#include "exec/data_search/search.h"
#include "exec/failure_note.h"
#include "exec/results.h"
#include "exec/vulkan/device.h"
#include "fossil/archive.h"
#include "frame/input_flags.h"
#include "oracle/kept_process.h"
#include "report/data/data_file.h"
#include "report/picture.h"
#include "shrink/pipeline_flags.h"
#include "subcommands.h"
#include "support/deadline.h"
#include "support/foreign_text.h"
#include "support/replace_file.h"
#include "support/worker.h"

namespace spvshrink::cli {
namespace {

constexpr double kDefaultRunSeconds = 60;

struct RunRequest {
  std::string in;
  ArchiveChoice archive;
  std::vector<std::string> partners;
  std::string image;
  std::string found_data;
  InputFlags input;
  RunFlags run;
  StatisticFlags statistics;
  std::optional<double> timeout;
  bool compile_only = false;
  bool dump = false;
  mutable std::shared_ptr<exec::Executor> device;  // It is opened once the input has been read, and then stays.
};

// A driver's thread may be stuck, so no destructor or exit handler can be trusted to return.
[[noreturn]] void leave_lost_device(const std::string& path, const std::string& reason) {
  _exit(explain_failure({Failure::Kind::Lost, reason}, io::input_name(path)));
}

// Ends the program unless it is destroyed in time. A driver's compiler cannot be interrupted in any other way.
class Watchdog {
 public:
  Watchdog(const std::string& path, std::chrono::duration<double> time)
      : deadline_({}, time), on_expiry_(deadline_.token(), [path, time] {
          leave_lost_device(path,
                            fmt::format("the device did not finish in {} s; --timeout gives it longer", time.count()));
        }) {}

 private:
  Deadline deadline_;
  std::stop_callback<std::function<void()>> on_expiry_;
};

void declare_run_request(Flags& flags, RunRequest& request) {
  flags.describe(
      "IN [--compile-only] [options]",
      "Executes a compute or graphics shader and prints a digest of all that it wrote, or only builds a\n"
      "pipeline. An Amber script is run, and its EXPECTs are checked. The pipelines of a Fossilize archive are\n"
      "built with their recorded state. Exit status 2: an EXPECT fails, a --statistic is met, or the reference\n"
      "met undefined behaviour in a shader. 3: something is not supported, or the reference cannot judge a\n"
      "script. 4: the device was lost or timed out.");
  flags.add_operand("IN", request.in);
  flags.add_switch("--compile-only", request.compile_only, "Build a pipeline for a shader of any stage and stop");
  flags.add("--with", "FILE", request.partners, "Take another stage of the pipeline from FILE; the rest is generated");
  add_pipeline_flag(flags, request.in, request.archive);
  add_statistic_flags(flags, request.statistics);
  flags.add_switch("--dump", request.dump, "Print every number that the shader changed instead of the digest");
  flags.add("--image", "FILE.png", request.image, "Save the picture that a fragment shader drew");
  flags.add("--find-data", "FILE", request.found_data,
            "Search for the data that exercises most of the shader, save it in FILE, and run on it");
  flags.add("--timeout", "SECONDS", request.timeout, "For compiling and executing (default: 60; none to only compile)");
  add_run_flags(flags, request.run);
  add_size_flag(flags, request.run.inputs);
  add_input_flags(flags, request.input);
  flags.add_check([&request]() -> Status {
    request.compile_only = request.compile_only || request.statistics.insight() != exec::Insight::None;
    if (request.compile_only && !request.image.empty())
      return Error{"--image has nothing to show under --compile-only"};
    if (request.compile_only && request.dump) return Error{"--dump has nothing to show under --compile-only"};
    if (request.compile_only && !request.found_data.empty()) return Error{"--compile-only needs no data"};
    if (request.run.has_subgroup_size && !request.run.uses_reference())
      return Error{"--subgroup-size needs --device reference"};
    if (request.run.uses_reference() && (request.compile_only || request.input.no_validate))
      return Error{"--device reference executes valid modules; --compile-only and --no-validate need a Vulkan device"};
    return request.timeout == 0.0 ? Error{"--timeout must be above 0"} : Status();
  });
}

exec::Inputs inputs_of(const RunRequest& request, Session& session) {
  exec::Inputs inputs = request.run.inputs;
  inputs.validate = !request.input.no_validate;
  inputs.validators = &session.validators();
  inputs.timeout = std::chrono::duration<double>(request.timeout.value_or(kDefaultRunSeconds));
  return inputs;
}

Result<exec::Job> load_job(const RunRequest& request, Session& session) {
  exec::Job job{.inputs = inputs_of(request, session),
                .compile_only = request.compile_only,
                .insight = request.statistics.insight()};
  InputFlags flags = request.input;
  flags.source.keep_lines = request.run.uses_reference();
  Result<LoadedModule> input = load_module(request.in, flags, session);
  if (!input) return input.error();
  Result<std::vector<exec::Stage>> partners = load_partners(request.partners, flags, session);
  if (!partners) return partners.error();
  job.stages = {{std::move(input->words), flags.source.entry}};
  job.stages.insert(job.stages.end(), partners->begin(), partners->end());
  // A reduction removes constants, and goes on to compile with the same flags.
  if (const Status fits =
          job.compile_only ? Status() : check_run_flags(request.run, ir::Context(std::move(input->module)), *partners);
      !fits)
    return Error{io::input_name(request.in) + ": " + fits.error().message};
  return job;
}

// Every line of a warning is marked, so that none can pass for the reason of a failure.
void print_driver_message(std::string_view message, bool is_error) {
  const std::string text = printable(trimmed(message));
  if (is_error) return print_note("driver error: " + text);
  for (const std::string_view line : split_lines(text)) print_note("driver warning: " + std::string(line));
}

Status check_side_outputs(const RunRequest& request, Session& session) {
  session.files().reads(request.in);
  for (const std::string& path : request.partners) session.files().reads(path);
  for (const std::string& path : request.run.files) session.files().reads(path);
  const Status added = add_side_output(request.image, "--image", session);
  return added ? add_side_output(request.found_data, "--find-data", session) : added;
}

// The seeded data stays if no other makes a difference.
Status take_found_data(const std::string& path, exec::Job& job) {
  std::vector<exec::Inputs> found = exec::data_search::find_data(job, {.adds_to_seeded_data = false}, {});
  if (found.empty()) print_warning("no other data was found on which the shader has a decided result");
  if (!found.empty()) job.inputs = std::move(found.front());
  return write_file_atomically(path, report::data_file_text(job));
}

// Only a run tells which memories lie behind addresses.
Status check_addressed_buffers(const RunRequest& request, const exec::Outcome& outcome) {
  if (request.compile_only || request.run.has_data_file) return {};
  for (const auto& [slot, contents] : request.run.inputs.buffers)
    if (slot.set == exec::kAddressSet && std::ranges::count(outcome.memories, slot, &exec::Memory::slot) == 0)
      return Error{io::input_name(request.in) + ": --buffer: nothing is bound at " + exec::slot_name(slot)};
  return {};
}

Status save_image(const RunRequest& request, const exec::Outcome& outcome) {
  if (request.image.empty()) return {};
  const std::optional<report::Picture> picture = report::picture_of(outcome);
  if (!picture) return Error{io::input_name(request.in) + ": --image needs a fragment shader with a colour or a depth"};
  return report::write_png(request.image, *picture);
}

Result<std::shared_ptr<exec::Executor>> open_chosen_device(const RunRequest& request, const exec::Job& first = {}) {
  if (request.device) return request.device;
  disable_shader_caches();
  Result<std::unique_ptr<exec::Executor>> opened =
      request.run.uses_reference() ? exec::reference::open_reference()
                                   : exec::vulkan::open_device(request.run.device, print_driver_message, first);
  if (!opened) return opened.error();
  return request.device = *std::move(opened);
}

Result<exec::Outcome> run_job(const RunRequest& request, const exec::Job& job) {
  const Result<std::shared_ptr<exec::Executor>> device = open_chosen_device(request, job);
  if (!device) return device.error();
  std::optional<Watchdog> watchdog;
  const bool keeps_time_itself = request.run.uses_reference();
  if (!keeps_time_itself && (request.timeout || !job.compile_only)) watchdog.emplace(request.in, job.inputs.timeout);
  Result<exec::Outcome> outcome = (*device)->run(job, {});
  if (outcome && outcome->failed_as(Failure::Kind::Lost)) leave_lost_device(request.in, outcome->reason());
  return outcome;
}

int explain_problem(const RunRequest& request, Failure failure) {
  const Failure::Kind kind = failure.kind;
  if (kind == Failure::Kind::Lost) leave_lost_device(request.in, failure.text);
  // Many scripts race harmlessly or read what they never use, and pass on every driver.
  if (kind == Failure::Kind::Undefined) failure.kind = Failure::Kind::Unsupported;
  const int status = explain_failure(failure, request.in);
  if (kind == Failure::Kind::Unexpected && !request.run.uses_reference())
    print_note("To shrink this script, use `spirv-shrink mismatch`, since an empty shader would fail the EXPECT too.");
  if (kind == Failure::Kind::Undefined) print_note("So the reference cannot say whether the script passes.");
  return status;
}

Result<int> run_amber_script(const RunRequest& request, Session& session) {
  if (has_data_flags(request.run.inputs) || !request.partners.empty() || request.dump || !request.found_data.empty())
    return Error{request.in + ": a script has its own stages and data, and takes no flags for them and no --dump"};
  const Result<amber::Source> source = amber::Source::read(request.in);
  if (!source) return source.error();
  for (const std::string& name : source->named_files()) session.files().reads(source->path_of(name));
  if (const Status spared = session.files().check(); !spared) return spared.error();
  const Result<std::shared_ptr<exec::Executor>> device = open_chosen_device(request);
  if (!device) return device.error();

  exec::Outcome last_draw;
  const amber::RunOptions options{.compile = request.input.for_scripts(session),
                                  .inputs = inputs_of(request, session),
                                  .on_run =
                                      [&](size_t /*line*/, const exec::Job& job, const exec::Outcome& outcome) {
                                        if (job.inputs.draw && !request.image.empty()) last_draw = outcome;
                                        return true;
                                      },
                                  .insight = request.statistics.insight()};
  std::optional<Watchdog> watchdog;
  if (request.timeout || !request.compile_only) watchdog.emplace(request.in, options.inputs.timeout);
  const Result<amber::RunReport> report =
      (request.compile_only ? amber::compile_script : amber::check_script)(*source, **device, options);
  watchdog.reset();
  if (!report) return report.error();
  if (!report->endured.empty())
    print_warning(request.in + ": " + printable(report->endured) + "; it went on past that");
  // The picture is of most use when an EXPECT fails.
  const Status saved = report->problem && last_draw.memories.empty() ? Status() : save_image(request, last_draw);
  if (!saved) return saved.error();
  if (report->problem) return explain_problem(request, report->problem->failure);
  const Result<std::optional<Failure>> past_bound = show_statistics(request.statistics, report->executables);
  if (!past_bound) return past_bound.error();
  if (*past_bound) return explain_failure(**past_bound, request.in);
  if (!report->unpromised.empty()) print_warning(request.in + ": " + report->unpromised + "; it ran without that");
  const std::string done = request.compile_only ? "compiled" : "passed " + counted(report->expectations, "EXPECT");
  const Status printed = print_result(done + " on " + (*device)->description() + "\n");
  return printed ? Result<int>(kExitDone) : printed.error();
}

Result<int> run_archive(const RunRequest& request, Session& session) {
  if (!request.compile_only)
    return Error{request.in + ": an archive has no data to run on; --compile-only builds its pipelines"};
  if (has_data_flags(request.run.inputs) || !request.partners.empty() || !request.run.inputs.features.empty())
    return Error{request.in +
                 ": an archive has its own stages, specialization and features, and takes no flags for them"};
  return build_archive({.path = request.in,
                        .hash = whole_number<uint64_t>(request.archive.hash, 16),
                        .inputs = inputs_of(request, session),
                        .statistics = request.statistics,
                        .run_job = [&](const exec::Job& job) { return run_job(request, job); },
                        .describe_device = [&] { return request.device->description(); }});
}

Result<int> run_request(const RunRequest& request, Session& session) {
  if (const Status writable = check_side_outputs(request, session); !writable) return writable.error();
  if (fossil::is_archive(request.in)) return run_archive(request, session);
  if (amber::is_script(request.in)) return run_amber_script(request, session);
  Result<exec::Job> job = load_job(request, session);
  if (!job) return job.error();
  if (const Status saved = request.found_data.empty() ? Status() : take_found_data(request.found_data, *job); !saved)
    return saved.error();

  const Result<exec::Outcome> outcome = run_job(request, *job);
  if (!outcome) return outcome.error();
  if (outcome->failure) return explain_failure(*outcome->failure, io::input_name(request.in));
  if (const Status used = check_addressed_buffers(request, *outcome); !used) return used.error();
  if (const Status saved = save_image(request, *outcome); !saved) return saved.error();
  const Result<std::optional<Failure>> past_bound = show_statistics(request.statistics, outcome->executables);
  if (!past_bound) return past_bound.error();
  if (*past_bound) return explain_failure(**past_bound, io::input_name(request.in));
  const Status printed = print_result(request.compile_only ? "compiled on " + request.device->description() + "\n"
                                      : request.dump       ? exec::dump(*outcome)
                                                           : exec::digest(*outcome) + "\n");
  return printed ? Result<int>(kExitDone) : printed.error();
}

int run_with_note(const RunRequest& request, Session& session) {
  leave_failure_note(std::nullopt);
  const Result<int> status = run_request(request, session);
  if (status) return *status;
  leave_failure_note(Failure{Failure::Kind::Invalid, status.error().message});
  print_error(status.error());
  return kExitError;
}

int run_as_kept_process(RunRequest& request, Session& session) {
  const Channel channel(STDIN_FILENO);
  while (const std::optional<std::string> path = channel.receive()) {
    request.in = *path;
    const int status = run_with_note(request, session);
    std::fflush(nullptr);  // What the driver printed belongs to this run.
    if (!channel.send(std::string(1, static_cast<char>(status)))) return kExitError;
  }
  return kExitDone;
}

}  // namespace

Result<int> run_command(Flags& flags, Session& session) {
  RunRequest request;
  declare_run_request(flags, request);
  if (const std::optional<int> status = flags.parse()) {
    if (*status != kExitDone) leave_failure_note(Failure{Failure::Kind::Invalid, "`run` does not take these flags"});
    return *status;
  }
  return std::getenv(oracle::kKeptProcessVariable) != nullptr ? run_as_kept_process(request, session)
                                                              : run_with_note(request, session);
}

}  // namespace spvshrink::cli
