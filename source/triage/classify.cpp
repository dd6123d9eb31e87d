#include "triage/classify.h"

#include <fmt/core.h>

#include "support/files.h"
#include "support/foreign_text.h"
#include "workflow/subjects/amber_script.h"
#include "workflow/subjects/decoded_input.h"

namespace spvshrink::triage {
namespace {

Error without_path(const Error& error, const std::string& path) {
  return error.message.starts_with(path + ": ") ? Error{error.message.substr(path.size() + 2)} : error;
}

std::string_view unsupported_reason(const oracle::ToolRun& run) {
  const std::string_view last = last_part(trimmed(run.process.err), '\n');
  for (const char* name : {"shader.spv: ", "shader.amber: "})
    if (contains(last, name)) return after(last, name);
  return last;
}

// Nothing if it was a stop that kept the validator from accepting the input.
std::optional<Outcome> skipped_as_invalid(const Error& error, const std::stop_token& stop) {
  return stop.stop_requested() ? std::nullopt : std::optional(skipped_because(error.message));
}

std::optional<Outcome> outcome_of(const oracle::ToolRun& run, const oracle::Tool& tool) {
  switch (run.verdict) {
    case oracle::ToolRun::Verdict::Passed:
      return Outcome();
    case oracle::ToolRun::Verdict::Failed:
      if (tool.settings().packaging && workflow::tells_of_failed_expect(run.output()))
        return skipped_because(workflow::kExpectIsNoTest);
      return Outcome{Outcome::Kind::Failed, run.signature.text, run.signature.weak};
    case oracle::ToolRun::Verdict::FailedEarly:
      return skipped_because("a command before the last failed: " + run.signature.text);
    case oracle::ToolRun::Verdict::NoModule:
      return skipped_because("the command wrote no SPIR-V to @out");
    case oracle::ToolRun::Verdict::Unjudged:
      return skipped_because(last_part(trimmed(run.process.err), '\n'));
    case oracle::ToolRun::Verdict::TimedOut:
      return skipped_because(fmt::format("timed out after {:g} s", tool.settings().limits.seconds.value_or(0)));
    case oracle::ToolRun::Verdict::Unsupported:
      return skipped_because(unsupported_reason(run));
    case oracle::ToolRun::Verdict::Cancelled:
      break;
  }
  return std::nullopt;
}

}  // namespace

Outcome skipped_because(std::string_view reason) {
  constexpr size_t kLongestReason = 300;
  const std::string text = printable(reason);
  return {Outcome::Kind::Skipped, std::string(shortened(before(text, "\n"), kLongestReason))};
}

oracle::ToolSettings excusing_as(const std::optional<ir::ValidatorOptions>& input_rules, oracle::ToolSettings tool) {
  if (input_rules && tool.output_rules) tool.output_rules->skip_debug_info = input_rules->skip_debug_info;
  return tool;
}

Result<ir::Admission> admission_of(const workflow::Input& input, const Settings& settings) {
  const std::optional<ir::ValidatorOptions>& rules = settings.search.validation;
  if (!rules) return ir::Admission();
  if (!input.script) return ir::admit_input(input.words, *rules);
  Result<ir::Admission> admitted = ir::Admission();
  for (const amber::Container::Shader& shader : input.script->shaders())
    if (admitted) admitted = ir::admit_input(shader.words, *rules);
  return admitted;
}

Result<workflow::Input> load_shader(const std::string& path, const Settings& settings) {
  // Opening a pipe would wait for a writer.
  if (is_stream(path)) return Error{"not a regular file"};
  if (amber::is_script(path)) {
    Result<amber::Source> source =
        amber::Source::read(path, std::min<uint64_t>(settings.max_bytes, amber::kMostScriptBytes));
    if (!source) return without_path(source.error(), path);
    amber::Container script(*std::move(source), settings.scripts);
    if (script.shaders().empty())
      return Error{script.left_out().empty() ? "the script has no shader to shrink" : script.left_out().front()};
    return workflow::script_input(std::move(script));
  }
  Result<std::string> bytes = read_file(path, settings.max_bytes);
  Result<workflow::Input> input =
      bytes ? workflow::decoded_input(*std::move(bytes), path, settings.source) : bytes.error();
  return input ? std::move(input) : without_path(input.error(), path);
}

Result<std::optional<Classified>> classify(InputFile& input, oracle::Tool& for_modules, const Settings& settings,
                                           const std::stop_token& stop) {
  const auto classified = [](std::optional<Outcome> outcome) {
    return outcome ? std::optional(Classified{*std::move(outcome)}) : std::nullopt;
  };
  const Result<workflow::Input> loaded = load_shader(input.path, settings);
  if (!loaded) return classified(skipped_because(loaded.error().message));
  const ir::Words& words = loaded->words;
  input.instructions = ir::count_instructions(words);
  if (const Result<ir::Admission> admitted = settings.skip_invalid ? admission_of(*loaded, settings) : ir::Admission();
      !admitted)
    return classified(skipped_as_invalid(admitted.error(), stop));
  std::optional<oracle::Tool> for_script;
  if (loaded->script) {
    oracle::ToolSettings packaged = for_modules.settings();
    packaged.packaging = workflow::whole_script(*loaded->script);
    for_script.emplace(packaged);
  }
  oracle::Tool& tool = for_script ? *for_script : for_modules;

  // A flaky failure gets every chance to show.
  for (unsigned attempt = 1;; ++attempt) {
    Result<oracle::ToolRun> run = tool.run(words, stop);
    // Neither the command nor the next one is to blame for what was wrong already.
    if (run && run->verdict == oracle::ToolRun::Verdict::Failed &&
        (run->wrote_invalid_module() || settings.tool.commands.size() > 1)) {
      const Result<ir::Admission> admitted = admission_of(*loaded, settings);
      if (!admitted) return classified(skipped_as_invalid(admitted.error(), stop));
      if (admitted->excused && run->wrote_invalid_module())
        run = oracle::Tool(excusing_as(admitted->rules, tool.settings())).run(words, stop);
    }
    if (!run) return Error{"cannot run the command: " + run.error().message};
    if (run->verdict != oracle::ToolRun::Verdict::Passed || attempt >= settings.repetition.repeat)
      return classified(outcome_of(*run, tool));
  }
}

}  // namespace spvshrink::triage
