#include "failure/tool_flags.h"

#include <fmt/format.h>
#include <algorithm>

#include "device/run_flags.h"
#include "device/statistic_flags.h"
#include "device/worker.h"
#include "oracle/command/shell_text.h"
#include "support/files.h"
#include "support/foreign_text.h"

namespace spvshrink::cli {
namespace {

std::vector<std::string> vulkan_command(const ToolFlags& tool, const SearchFlags& search, const std::string& program) {
  std::vector<std::string> words = driver_variables();
  words.insert(words.end(), tool.variables.begin(), tool.variables.end());
  words.insert(words.end(), {program, "run", "@@"});
  if (const std::optional<exec::Inputs>& data = tool.executes_on) {
    words.insert(words.end(),
                 {fmt::format("--seed={}", data->seed), fmt::format("--groups={}", fmt::join(data->groups, ",")),
                  fmt::format("--size={}", fmt::join(data->size, "x"))});
  } else {
    words.emplace_back("--compile-only");
  }
  std::ranges::copy(search.input.validation_words(), std::back_inserter(words));
  if (!tool.device.empty()) words.push_back("--device=" + tool.device);
  if (!search.input.source.entry.empty()) words.push_back("--entry=" + search.input.source.entry);
  for (const std::string& partner : tool.partners) words.push_back("--with=" + partner);
  for (const std::string& feature : tool.features) words.push_back("--feature=" + feature);
  for (const auto& [id, value] : tool.spec) words.push_back(fmt::format("--spec={}={}", id, value));
  for (const std::string& bound : tool.bounds) words.push_back("--statistic=" + bound);
  return words;
}

std::string device_named_in(const std::vector<std::string>& words) {
  std::string selector;
  for (size_t at = 1; at < words.size(); ++at) {
    if (words[at - 1] == "--device") selector = words[at];
    if (words[at].starts_with("--device=")) selector = after(words[at], "=");
  }
  return selector;
}

// The job of a `spirv-shrink run` that the user typed, but for its shader.
Result<exec::Job> job_of_typed_run(const std::vector<std::string>& words) {
  exec::Job job{{{}}, {.size = kUsualSize}};
  for (auto word = std::find(words.begin(), words.end(), "run") + 1; word < words.end(); ++word) {
    if (*word == "--device" || *word == "--timeout") {
      if (word + 1 != words.end()) ++word;
    } else if (*word == "--compile-only") {
      job.compile_only = true;
    } else if (*word != "@@" && !word->starts_with("--device=") && !word->starts_with("--timeout=")) {
      return Error{"no script is written for a `run` with " + printable(*word) + "; --vulkan and `mismatch` write one"};
    }
  }
  return job;
}

Result<exec::Job> job_of_vulkan_flags(const ToolFlags& tool, const SearchFlags& search, const Session& session) {
  exec::Job job{.stages = {{.entry = search.input.source.entry}}, .compile_only = !tool.executes_on};
  if (tool.executes_on) job.inputs = *tool.executes_on;
  job.inputs.features = tool.features;
  job.inputs.spec = tool.spec;
  for (const std::string& partner : tool.partners) {
    const Result<ir::Module> module = io::read_module(partner, {.compiler = session.compiler()});
    if (!module) return module.error();
    job.stages.push_back({ir::serialize(*module)});
  }
  return job;
}

amber::ScriptMaker script_maker(Result<exec::Job> job) {
  return [job = std::move(job)](ir::WordSpan shader, std::string_view headline) -> Result<amber::WrittenScript> {
    if (!job) return job.error();
    exec::Job whole = *job;
    whole.stages.front().words.assign(shader.begin(), shader.end());
    return amber::script_that_runs(whole, headline);
  };
}

// By what the program is, not by what it is called: any build of ours has the name of that hidden subcommand in it.
bool starts_our_run(const oracle::CommandLine& line) {
  for (size_t at = 1; at < line.words.size(); ++at) {
    if (line.words[at] != "run") continue;
    const Result<std::string> program = find_program(Command{{line.words[at - 1]}, line.environment});
    const Result<std::string> code = program ? read_file(*program) : program;
    if (code && contains(*code, kDeviceWorkerCommand)) return true;
  }
  return false;
}

std::string typed_commands(const std::vector<std::string>& first, const std::vector<std::string>& then) {
  std::string text = oracle::shell_quoted(first);
  if (!contains(text, "@@")) text += " @@";
  for (const std::string& step : then) text += " && " + step;
  return text;
}

}  // namespace

void add_tool_flags(Flags& flags, ToolFlags& tool) {
  flags.section("The failure");
  add_command_flags(flags, tool.command, "COMMAND succeeds and NEXT fails on its output");
  flags.add("--hang", "SECONDS", tool.hang, "Running for this long is the failure");
  flags.add_switch("--vulkan", tool.vulkan, "The command is `spirv-shrink run --compile-only`, under Vulkan's rules");
  flags.add("--device", "DEVICE", tool.device, "The device to use: its number or a part of its name");
  flags.add("--with", "FILE", tool.partners, "Take another stage from FILE. It shrinks too if OUT is .foz or .amber");
  add_bound_flag(flags, tool.bounds, "For --vulkan: keep a figure of the driver past a bound, such as 'VGPRs>64'");
  add_feature_flag(flags, tool.features);
  add_spec_flag(flags, tool.spec);
}

Status check_hang_flag(const ToolFlags& tool, const SearchFlags& search) {
  if (tool.hang == 0.0) return Error{"--hang must be above 0"};
  if (tool.hang && search.limits.seconds) return Error{"--hang is the time limit, so it takes no --timeout"};
  return {};
}

Status check_tool_flags(const ToolFlags& tool, const std::vector<std::string>& command, const SearchFlags& search) {
  if (command.empty() && !tool.vulkan) return Error{"-- COMMAND or --vulkan is missing"};
  if (!command.empty() && tool.vulkan) return Error{"--vulkan is the command, so it takes no other"};
  if (!tool.vulkan && !tool.device.empty()) return Error{"--device needs --vulkan"};
  if (!tool.vulkan && !tool.partners.empty()) return Error{"--with needs --vulkan, or an OUT that can hold a pipeline"};
  if (!tool.bounds.empty() && (!tool.vulkan || tool.hang))
    return Error{"--statistic needs --vulkan, and takes no --hang"};
  if (!tool.vulkan && !tool.features.empty()) return Error{"--feature needs --vulkan"};
  if (!tool.vulkan && !tool.spec.empty()) return Error{"--spec needs --vulkan"};
  if (tool.vulkan && !tool.command.then.empty()) return Error{"--then needs a command, not --vulkan"};
  return check_hang_flag(tool, search);
}

void apply_vulkan_rules(const ToolFlags& tool, SearchFlags& search) {
  std::string& environment = search.input.validator.target_env;
  if (tool.vulkan && environment.empty()) environment = "vulkan1.3";
}

Result<oracle::Chain> tool_commands(const ToolFlags& tool, const std::vector<std::string>& command,
                                    const SearchFlags& search) {
  Result<oracle::Chain> commands = parse_commands(
      tool.vulkan ? vulkan_command(tool, search, installed_path_of_this_program()) : command, tool.command);
  if (!commands) return commands;
  if (oracle::count_markers(*commands, oracle::kOutputMarker) == 1 &&
      commands->front().count(oracle::kOutputMarker) == 0)
    return Error{"--then reads @out, but no command before it writes @out"};
  for (oracle::CommandLine& line : *commands) line.is_our_run = tool.vulkan || starts_our_run(line);
  return commands;
}

Result<ChosenTool> choose_tool(const ToolFlags& tool, oracle::Chain commands, const std::vector<std::string>& typed,
                               const SearchFlags& search, Session& session) {
  ChosenTool chosen{
      {runner_for(std::move(commands), tool.command), tool.hang.has_value(), search.input.validation(session)},
      typed_commands(tool.vulkan ? vulkan_command(tool, search, "spirv-shrink") : typed, tool.command.then)};
  oracle::Runner& runner = chosen.settings.runner;
  runner.limits = search.limits;
  runner.entry = search.input.source.entry;
  if (tool.hang) runner.limits.seconds = tool.hang;

  // What makes a failure flaky, such as the layout of memory, may not change within a process.
  chosen.settings.keeps_device = tool.vulkan && search.repetition.repeat == 1;
  bool executes_on_hardware = false;
  for (const oracle::CommandLine& line : runner.commands()) {
    if (!line.is_our_run) continue;
    // A missing device or partner would otherwise pass for the shader's failure.
    const Result<DeviceFacts> device = probe_device(device_worker(device_named_in(line.words), line.environment));
    if (!device) return device.error();
    Result<exec::Job> job = tool.vulkan ? job_of_vulkan_flags(tool, search, session) : job_of_typed_run(line.words);
    if (tool.vulkan && !job) return job.error();
    if (runner.commands().size() == 1 && tool.bounds.empty()) chosen.write_script = script_maker(std::move(job));
    chosen.driver = device->description;
    chosen.driver_build = device->build;
    // A shader that hangs or resets a GPU takes the other runs with it.
    executes_on_hardware |=
        device->is_hardware && std::count(line.words.begin(), line.words.end(), "--compile-only") == 0;
  }
  chosen.jobs = search.jobs ? *search.jobs : executes_on_hardware ? 1 : safe_jobs(runner);
  return chosen;
}

}  // namespace spvshrink::cli
