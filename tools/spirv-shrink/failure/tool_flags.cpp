#include "failure/tool_flags.h"

#include <algorithm>

#include "device/run_flags.h"
#include "device/worker.h"
#include "frame/print.h"
#include "oracle/command/shell_text.h"
#include "support/foreign_text.h"

namespace spvshrink::cli {
namespace {

std::vector<std::string> compile_only_command(const ToolFlags& tool, const SearchFlags& search,
                                              const std::string& program) {
  std::vector<std::string> words = driver_variables();
  words.insert(words.end(), {program, "run", "@@", "--compile-only"});
  std::ranges::copy(search.input.validation_words(), std::back_inserter(words));
  if (!tool.device.empty()) words.push_back("--device=" + tool.device);
  if (!search.input.source.entry.empty()) words.push_back("--entry=" + search.input.source.entry);
  for (const std::string& partner : tool.partners) words.push_back("--with=" + partner);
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

Result<exec::Job> job_of_vulkan_flags(const ToolFlags& tool, const SearchFlags& search) {
  exec::Job job{.stages = {{.entry = search.input.source.entry}}, .compile_only = true};
  for (const std::string& partner : tool.partners) {
    const Result<ir::Module> module = io::read_module(partner);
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

Result<oracle::Chain> parse_chain(const std::vector<std::string>& first, const std::vector<std::string>& then) {
  Result<oracle::CommandLine> line = oracle::CommandLine::parse(first);
  if (!line) return Error{"cannot run the command: " + line.error().message};
  oracle::Chain commands{*line};
  for (const std::string& text : then) {
    if (line = oracle::CommandLine::parse_step(text); !line) return Error{"--then: " + line.error().message};
    commands.push_back(*line);
  }
  if (oracle::count_markers(commands, oracle::kOutputMarker) == 1 && commands.front().count(oracle::kOutputMarker) == 0)
    return Error{"--then reads @out, but no command before it writes @out"};
  return commands;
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
  flags.add("--then", "'NEXT @out'", tool.then,
            "COMMAND succeeds and NEXT fails on its output; may be repeated. @stage is vert, frag, ...");
  flags.add("--hang", "SECONDS", tool.hang, "Running for this long is the failure");
  flags.add_switch("--cwd", tool.cwd, "Run in this folder, not in scratch folders; implies -j 1");
  flags.add_switch("--vulkan", tool.vulkan, "The command is `spirv-shrink run --compile-only`, under Vulkan's rules");
  flags.add("--device", "DEVICE", tool.device, "The device to use: its number or a part of its name");
  flags.add("--with", "FILE", tool.partners, "For --vulkan: take another stage of the pipeline from FILE");
}

Status check_tool_flags(const ToolFlags& tool, const std::vector<std::string>& command, const SearchFlags& search) {
  if (command.empty() && !tool.vulkan) return Error{"-- COMMAND or --vulkan is missing"};
  if (!command.empty() && tool.vulkan) return Error{"--vulkan is the command, so it takes no other"};
  if (!tool.vulkan && (!tool.device.empty() || !tool.partners.empty()))
    return Error{"--device and --with need --vulkan"};
  if (tool.vulkan && !tool.then.empty()) return Error{"--then needs a command, not --vulkan"};
  if (tool.hang == 0.0) return Error{"--hang must be above 0"};
  if (tool.hang && search.limits.seconds) return Error{"--hang is the time limit, so it takes no --timeout"};
  return {};
}

void apply_vulkan_rules(const ToolFlags& tool, SearchFlags& search) {
  std::string& environment = search.input.validator.target_env;
  if (tool.vulkan && environment.empty()) environment = "vulkan1.3";
}

Result<ChosenTool> choose_tool(const ToolFlags& tool, const std::vector<std::string>& command,
                               const SearchFlags& search, Session& session) {
  const Result<oracle::Chain> commands = parse_chain(
      tool.vulkan ? compile_only_command(tool, search, installed_path_of_this_program()) : command, tool.then);
  if (!commands) return commands.error();
  ChosenTool chosen{
      {.commands = *commands,
       .limits = search.limits,
       .in_our_folder = tool.cwd,
       .hang_is_failure = tool.hang.has_value(),
       .output_rules = search.input.validation(session),
       .entry = search.input.source.entry},
      typed_commands(tool.vulkan ? compile_only_command(tool, search, "spirv-shrink") : command, tool.then)};
  if (tool.hang) chosen.settings.limits.seconds = tool.hang;
  for (const std::string& folder : oracle::files_of(chosen.settings).shared_folders)
    print_warning(folder + " is too large to copy for each job, so the command must not write there");

  bool one_at_a_time = tool.cwd;
  for (const oracle::CommandLine& line : *commands) {
    if (!tool.vulkan && !oracle::is_device_command(line)) continue;
    // A missing device or partner would otherwise pass for the shader's failure.
    const Result<DeviceFacts> device = probe_device(device_worker(device_named_in(line.words), line.environment));
    if (!device) return device.error();
    Result<exec::Job> job = tool.vulkan ? job_of_vulkan_flags(tool, search) : job_of_typed_run(line.words);
    if (tool.vulkan && !job) return job.error();
    if (commands->size() == 1) chosen.write_script = script_maker(std::move(job));
    chosen.driver = device->description;
    // A shader that hangs or resets a GPU takes the other runs with it.
    one_at_a_time |= device->is_hardware && std::count(line.words.begin(), line.words.end(), "--compile-only") == 0;
  }
  chosen.jobs = search.jobs.value_or(one_at_a_time ? 1 : available_cores());
  return chosen;
}

}  // namespace spvshrink::cli
