#include "campaign/request.h"

#include <fmt/format.h>

#include "device/worker.h"
#include "failure/shrunk_commands.h"
#include "frame/print.h"
#include "output/glsl_process.h"
#include "report/report_folder.h"
#include "support/foreign_text.h"
#include "support/hash.h"
#include "workflow/subjects/pass_flags.h"

namespace spvshrink::cli {
namespace {

Status read_shard(const std::string& text, report::Shard& shard) {
  const bool numbers =
      read_value(std::string(before(text, "/")), shard.index) && read_value(std::string(after(text, "/")), shard.count);
  if (numbers && shard.index >= 1 && shard.index <= shard.count) return {};
  return Error{"'" + text + "' is not K/N with K from 1 to N"};
}

Status set_up_failures(TriageRequest& request, Session& session) {
  Result<oracle::Chain> commands = tool_commands(request.tool, request.command, request.search);
  if (!commands) return commands.error();
  Result<ChosenTool> chosen = choose_tool(request.tool, *std::move(commands), request.command, request.search, session);
  if (!chosen) return chosen.error();
  triage::Settings& settings = request.settings;
  settings.search.jobs = chosen->jobs;
  settings.tool = chosen->settings;
  settings.driver = chosen->driver;
  settings.driver_build = chosen->driver_build;
  settings.write_script = chosen->write_script;
  settings.command = chosen->text;
  settings.skip_invalid = request.tool.vulkan;  // A driver may do anything with an invalid module.
  if (settings.fuzzing && request.tool.vulkan) settings.fuzzing->devices = {device_worker(request.tool.device, {})};
  return {};
}

// What fails already when it is compiled needs no data, so that is tried first.
Status add_driver_tools(const TriageRequest& request, const std::string& selector,
                        const std::vector<std::string>& variables, Session& session,
                        std::vector<triage::DriverTool>& tools) {
  exec::Job job{{{.entry = request.search.input.source.entry}}, request.comparison.run.inputs};
  job.inputs.validators = &session.validators();
  const ToolFlags flags{.vulkan = true, .device = selector, .features = request.tool.features, .variables = variables};
  for (const bool executes : {false, true}) {
    ToolFlags run = flags;
    if (executes) run.executes_on = job.inputs;
    Result<oracle::Chain> commands = tool_commands(run, {}, request.search);
    const Result<ChosenTool> chosen =
        commands ? choose_tool(run, *std::move(commands), {}, request.search, session) : commands.error();
    if (!chosen) return chosen.error();
    tools.push_back(
        {chosen->settings, chosen->driver, chosen->write_script, executes ? std::optional(job) : std::nullopt});
    tools.back().tool.hang_is_failure = request.settings.tool.hang_is_failure;
  }
  return {};
}

struct Sides {
  std::vector<std::string> descriptions;
  uint64_t builds = 0;
  bool uses_hardware = false;
  std::vector<triage::DriverTool> drivers;
  std::vector<exec::ExecutorFactory> devices;
};

// A missing device would otherwise be every input's reason to be skipped. If `only_confirms`, a device runs nothing but
// what the reference has found wrong.
Result<Sides> probe_sides(const TriageRequest& request, const oracle::MismatchSettings& test, bool only_confirms,
                          Session& session) {
  Sides sides;
  for (const bool is_other : {false, true}) {
    const exec::ExecutorFactory& side = is_other ? test.other_device : test.device;
    const Result<DeviceFacts> device = side ? probe_device(side) : DeviceFacts();
    if (!device && (test.needs_device || test.other_device)) return device.error();
    if (device) {
      sides.descriptions.push_back(device->description);
      sides.builds = hash_combine(sides.builds, device->build);
    }
    const std::string selector = is_other ? other_selector(request.comparison) : request.comparison.run.device;
    if (!side || !device || only_confirms || selector == exec::reference::kDeviceName) continue;
    sides.uses_hardware = sides.uses_hardware || device->is_hardware;
    sides.devices.push_back(side);
    const Status added = add_driver_tools(
        request, selector, is_other ? test.other_variables : std::vector<std::string>(), session, sides.drivers);
    if (!added) return added.error();
  }
  return sides;
}

Status set_up_comparisons(TriageRequest& request, Session& session) {
  triage::Settings& settings = request.settings;
  request.comparison.run.inputs.features = request.tool.features;
  Result<oracle::Chain> commands = parse_commands(request.command, request.comparison.command);
  if (!commands) return commands.error();
  // A generated shader is made to show what it computes on any data.
  if (std::optional<uint64_t>& steps = request.comparison.data_steps; settings.fuzzing) {
    settings.fuzzing->data_steps_of_mutants = steps.value_or(kDataStepsOfMutants);
    steps = steps.value_or(0);
  }
  settings.tool.hang_is_failure = !request.search.limits.seconds;
  if (request.tool.hang) request.search.limits.seconds = request.tool.hang;
  oracle::MismatchSettings test =
      comparison_settings(request.comparison, *std::move(commands), request.search, session);
  const bool only_confirms = settings.fuzzing && !test.needs_device && !test.other_device;
  Result<Sides> sides = probe_sides(request, test, only_confirms, session);
  if (!sides) return sides.error();
  if (!test.command && sides->descriptions.front() == sides->descriptions.back())
    print_warning("both sides are " + sides->descriptions.front() +
                  ", so only a variable of --against can make them differ");

  if (test.command) settings.tool.runner = *test.command;
  if (!request.search.jobs) settings.search.jobs = sides->uses_hardware ? 1 : safe_jobs(settings.tool.runner);
  settings.driver_build = sides->builds;
  settings.tool.runner.limits = request.search.limits;
  settings.tool.runner.entry = request.search.input.source.entry;
  settings.tool.output_rules = settings.search.validation;
  settings.driver = report::device_list(sides->descriptions);
  const auto recheck = [&](const std::string& program) {
    return recheck_of(request.comparison, request.command, request.search, program);
  };
  const report::Recheck typed = recheck("spirv-shrink");
  settings.command = typed.program + " mismatch @@ " + typed.sides;
  const auto recheck_with = [&request](const oracle::Chain& least) {
    return recheck_of(request.comparison, least, request.search, installed_path_of_this_program());
  };
  settings.comparing = {test, recheck(installed_path_of_this_program()), recheck_with, std::move(sides->drivers)};
  if (!settings.fuzzing) return {};
  settings.fuzzing->devices = std::move(sides->devices);
  if (only_confirms) test.device = test.reference;
  test.keeps_device = true;
  test.trusts_shader = true;  // Nobody is blamed before the full test has validated it.
  settings.comparing->screening = std::move(test);
  return {};
}

Status check_report_folder(const triage::Settings& settings, FileLedger& files) {
  for (const std::string& place : settings.places) files.reads(place);
  for (const char* name : {report::kJournalFile, report::kJsonFile, report::kPageFile})
    files.writes_in_report(settings.report + "/" + name, "-o");
  files.writes_in_report(settings.report + "/" + report::kBucketsFolder, "-o", true);
  if (settings.fuzzing) files.writes_in_report(settings.report + "/" + report::kFailedFolder, "-o", true);
  return files.check();
}

}  // namespace

void add_report_flags(Flags& flags, TriageRequest& request) {
  triage::Settings& settings = request.settings;
  flags.add_operand_list(settings.places);
  flags.add_command(request.command);
  flags.add("-o,--output", "REPORT", settings.report, "The folder for index.html, report.json and the buckets");
  flags.add_custom(
      "--shard", "K/N", [&settings](const std::string& text) { return read_shard(text, settings.shard); },
      "Take only the Kth of N parts of the inputs, counting from 1");
  flags.add_switch("--merge", request.merge, "Each DIR is a shard's report: join them, running nothing");
}

void add_testing_flags(Flags& flags, TriageRequest& request, std::array<uint32_t, 2> size) {
  add_tool_flags(flags, request.tool);
  add_shrink_args_flag(flags, request.settings.shrinks_commands);
  flags.section("Wrong results");
  flags.add_switch("--mismatch", request.mismatch,
                   "Compare each shader's results with those of what COMMAND writes to @out");
  add_comparison_flags(flags, request.comparison);
  add_seeding_flags(flags, request.comparison.run.inputs);
  add_size_flag(flags, request.comparison.run.inputs, size);
  add_search_flags(flags, request.search);
  flags.reword("-j,--jobs", kSafeJobsHelp);
  flags.reword("--device", "A device's number, a part of its name or its driver's, or 'reference' (default: 0)");
  flags.reword("--with", "For --vulkan: take another stage from FILE");
  flags.reword("--step-limit", "Stop each reduction after N test calls; 0 only sorts the failures");
}

Status check_triage_request(TriageRequest& request) {
  request.comparison.command = request.tool.command;
  request.comparison.run.device = request.tool.device;
  if (request.settings.report.empty()) return Error{"-o REPORT is missing"};
  if (request.merge)
    return request.settings.shard.count > 1 ? Error{"--merge takes all shards, so it takes no --shard"} : Status();
  if (request.settings.shrinks_commands && request.command.empty()) return Error{"--shrink-args needs a command"};
  const ComparisonFlags& comparison = request.comparison;
  const ToolFlags& tool = request.tool;
  if (request.compares() && (tool.vulkan || !tool.partners.empty() || !tool.bounds.empty() || !tool.spec.empty()))
    return Error{"--against and --mismatch take no --vulkan, --with, --spec or --statistic"};
  if (Status hang = check_hang_flag(tool, request.search); !hang) return hang;
  if (request.compares()) return check_comparison_flags(comparison, request.command);
  exec::Inputs data = comparison.run.inputs;
  if (request.settings.fuzzing) {
    data.seed = 0;
    data.size = {};
  }
  if (comparison.tolerance || comparison.allow_undefined || comparison.data_steps || has_data_flags(data))
    return Error{
        "--tolerance, --allow-undefined, --data-steps, --seed, --groups and --size need --against or --mismatch"};
  return check_tool_flags(tool, request.command, request.search);
}

Status set_up_triage(TriageRequest& request, Session& session) {
  request.settings.environment_is_ours = request.search.input.validator.target_env.empty();
  apply_vulkan_rules(request.tool, request.search);
  Result<reduce::Options> search = search_options(request.search, session);
  if (!search) return search.error();
  triage::Settings& settings = request.settings;
  settings.search = *std::move(search);
  settings.reading.scripts = request.search.input.for_scripts(session);
  settings.smallest = request.search.smallest;
  settings.write_glsl = glsl_writer(request.search.input.source.entry);
  settings.no_undef = request.search.no_undef;
  settings.rules_for_faults = request.search.input.rules(session);
  settings.repetition = request.search.repetition;
  settings.reading.source = request.search.input.for_sources(session);
  if (Status set = (request.compares() ? set_up_comparisons : set_up_failures)(request, session); !set) return set;
  if (settings.fuzzing && !settings.tool.runner.limits.seconds) settings.tool.hang_is_failure = true;
  settings.passes = workflow::passes_to_draw(settings.tool.commands());
  if (!settings.passes.empty()) settings.shrinks_commands = true;
  session.files().runs(settings.tool.commands());
  return check_report_folder(settings, session.files());
}

}  // namespace spvshrink::cli
