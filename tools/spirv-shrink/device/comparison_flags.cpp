#include "device/comparison_flags.h"

#include <fmt/core.h>

#include <algorithm>

#include "device/worker.h"
#include "exec/data_search/search.h"
#include "oracle/command/shell_text.h"

namespace spvshrink::cli {

void add_comparison_flags(Flags& flags, ComparisonFlags& comparison) {
  flags.add("--against", "DEVICE|NAME=VALUE", comparison.against,
            "Run the second side on this device or `reference`, or with this variable; COMMAND is then optional");
  flags.add("--tolerance", "X", comparison.tolerance,
            "Floats also agree within X, relative to the larger or to 1 (default: what Vulkan allows, or else 1e-4)");
  flags.add_switch("--allow-undefined", comparison.allow_undefined, "Go on although the input has undefined behaviour");
  flags.add("--data-steps", "N", comparison.data_steps,
            fmt::format("The budget of the search for data that shows a mismatch; 0 for none (default: {})",
                        exec::data_search::kUsualSteps));
}

Status check_comparison_flags(const ComparisonFlags& comparison, const std::vector<std::string>& command) {
  const std::vector<std::string>& then = comparison.command.then;
  if (command.empty() && (!then.empty() || comparison.command.cwd)) return Error{"--then and --cwd need a COMMAND"};
  if (command.empty()) return comparison.against.empty() ? Error{"give a COMMAND, or --against"} : Status();
  return names_output(command, comparison.command) ? Status() : Error{"COMMAND needs @out for its output"};
}

std::string other_selector(const ComparisonFlags& comparison) {
  std::string selector = comparison.run.device;
  for (const std::string& other : comparison.against)
    if (other.find('=') == std::string::npos) selector = other;
  return selector;
}

oracle::MismatchSettings comparison_settings(const ComparisonFlags& comparison, oracle::Chain commands,
                                             const SearchFlags& search, Session& session) {
  const RunFlags& run = comparison.run;
  oracle::MismatchSettings settings{.compiler = session.compiler(),
                                    .device = device_worker(run.device, {}),
                                    .reference = exec::reference::open_reference,
                                    .needs_device = !run.device.empty(),
                                    .job = {{exec::Stage()}, run.inputs},
                                    .limits = search.limits,
                                    .tolerance = comparison.tolerance,
                                    .allow_undefined = comparison.allow_undefined};
  settings.data_steps = comparison.data_steps.value_or(run.has_data_file ? 0 : exec::data_search::kUsualSteps);
  settings.job.inputs.validate = !search.input.no_validate;
  settings.job.inputs.validators = &session.validators();

  if (!commands.empty()) settings.command = runner_for(std::move(commands), comparison.command);
  Environment environment;
  for (const std::string& other : comparison.against) {
    const size_t equals = other.find('=');
    if (equals == std::string::npos) continue;
    environment.emplace_back(other.substr(0, equals), other.substr(equals + 1));
    settings.other_variables.push_back(other);
  }
  if (!comparison.against.empty()) settings.other_device = device_worker(other_selector(comparison), environment);
  return settings;
}

report::Recheck recheck_of(const ComparisonFlags& comparison, const std::vector<std::string>& command,
                           const SearchFlags& search, const std::string& program) {
  std::vector<std::string> front = driver_variables();
  if (!front.empty()) front.insert(front.begin(), "env");
  front.push_back(program);

  const auto sides_on = [&](const std::string& device, const std::vector<std::string>& against) {
    std::vector<std::string> sides = search.input.validation_words();
    if (!device.empty()) sides.push_back("--device=" + device);
    for (const std::string& other : against) sides.push_back("--against=" + other);
    if (comparison.tolerance) sides.push_back(fmt::format("--tolerance={}", *comparison.tolerance));
    if (comparison.allow_undefined) sides.emplace_back("--allow-undefined");
    if (comparison.command.cwd) sides.emplace_back("--cwd");
    for (const std::string& step : comparison.command.then) sides.push_back("--then=" + step);
    if (!command.empty()) sides.emplace_back("--");
    sides.insert(sides.end(), command.begin(), command.end());
    return oracle::shell_quoted(sides);
  };
  return {oracle::shell_quoted(front), sides_on(comparison.run.device, comparison.against), sides_on("reference", {}),
          driver_variables()};
}

report::Recheck recheck_of(ComparisonFlags comparison, const oracle::Chain& commands, const SearchFlags& search,
                           const std::string& program) {
  const auto typed_words = [](const oracle::CommandLine& line) {
    std::vector<std::string> words;
    for (const auto& [name, value] : line.environment) words.push_back(std::string(name).append("=").append(value));
    words.insert(words.end(), line.words.begin(), line.words.end());
    return words;
  };
  comparison.command.then.clear();
  for (auto step = commands.begin() + 1; step != commands.end(); ++step)
    comparison.command.then.push_back(step->first_is_shell_text ? step->words[0]
                                                                : oracle::shell_quoted(typed_words(*step)));
  return recheck_of(comparison, typed_words(commands.front()), search, program);
}

}  // namespace spvshrink::cli
