#include "triage/classify.h"

#include <fmt/core.h>

#include "oracle/command/output_text.h"
#include "support/files.h"

namespace spvshrink::triage {
namespace {

Outcome skipped_because(std::string_view reason) {
  constexpr size_t kLongestReason = 300;
  const std::string text = oracle::printable(reason);
  return {Outcome::Kind::Skipped, std::string(oracle::shortened(oracle::before(text, "\n"), kLongestReason))};
}

Error without_path(const Error& error, const std::string& path) {
  return error.message.starts_with(path + ": ") ? Error{error.message.substr(path.size() + 2)} : error;
}

std::string_view unsupported_reason(const oracle::ToolRun& run) {
  const std::string_view last = oracle::last_part(oracle::trimmed(run.process.err), '\n');
  return oracle::contains(last, "shader.spv: ") ? oracle::after(last, "shader.spv: ") : last;
}

Result<ir::Admission> admission_of(ir::WordSpan words, const Settings& settings) {
  return settings.search.validation ? ir::admit_input(words, *settings.search.validation) : ir::Admission();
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
      return Outcome{Outcome::Kind::Failed, run.signature.text, run.signature.weak};
    case oracle::ToolRun::Verdict::FailedEarly:
      return skipped_because("a command before the last failed: " + run.signature.text);
    case oracle::ToolRun::Verdict::NoModule:
      return skipped_because("the command wrote no SPIR-V to @out");
    case oracle::ToolRun::Verdict::Unjudged:
      return skipped_because(oracle::last_part(oracle::trimmed(run.process.err), '\n'));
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

oracle::ToolSettings excusing_as(const std::optional<ir::ValidatorOptions>& input_rules, oracle::ToolSettings tool) {
  if (input_rules && tool.output_rules) tool.output_rules->skip_debug_info = input_rules->skip_debug_info;
  return tool;
}

Result<ir::Module> load_shader(const std::string& path, const Settings& settings) {
  // Opening a pipe would wait for a writer.
  if (is_stream(path)) return Error{"not a regular file"};
  const Result<std::string> bytes = read_file(path, settings.max_bytes);
  if (!bytes) return without_path(bytes.error(), path);
  Result<ir::Module> module = io::decode_module(*bytes, path, settings.source);
  if (!module) return without_path(module.error(), path);
  return module;
}

Result<std::optional<Outcome>> classify(InputFile& input, oracle::Tool& tool, const Settings& settings,
                                        const std::stop_token& stop) {
  ir::Words words;
  if (const Result<ir::Module> module = load_shader(input.path, settings)) {
    input.instructions = module->instructions.size();
    words = ir::serialize(*module);
  } else {
    return std::optional(skipped_because(module.error().message));
  }
  if (const Result<ir::Admission> admitted = settings.skip_invalid ? admission_of(words, settings) : ir::Admission();
      !admitted)
    return skipped_as_invalid(admitted.error(), stop);

  // A flaky failure gets every chance to show.
  for (unsigned attempt = 1;; ++attempt) {
    Result<oracle::ToolRun> run = tool.run(words, stop);
    // Neither the command nor the next one is to blame for what was wrong already.
    if (run && run->verdict == oracle::ToolRun::Verdict::Failed &&
        (run->wrote_invalid_module() || settings.tool.commands.size() > 1)) {
      const Result<ir::Admission> admitted = admission_of(words, settings);
      if (!admitted) return skipped_as_invalid(admitted.error(), stop);
      if (admitted->excused && run->wrote_invalid_module())
        run = oracle::Tool(excusing_as(admitted->rules, tool.settings())).run(words, stop);
    }
    if (!run) return Error{"cannot run the command: " + run.error().message};
    if (run->verdict != oracle::ToolRun::Verdict::Passed || attempt >= settings.repetition.repeat)
      return outcome_of(*run, tool);
  }
}

}  // namespace spvshrink::triage
