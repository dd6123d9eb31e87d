#include "failure/side_results.h"

#include <fmt/core.h>

#include "frame/print.h"
#include "io/output.h"
#include "oracle/command/anchored_command.h"
#include "oracle/command/needless_flags.h"
#include "oracle/command/shell_text.h"
#include "triage/findings.h"

namespace spvshrink::cli {
namespace {

// Named after the signature, so that a later run replaces only a shader with the same failure.
std::string other_failure_path(const std::string& out, const std::string& signature) {
  const std::string extension = out.ends_with(".spvasm") ? ".spvasm" : ".spv";
  std::string stem = io::is_replaceable(out) ? out : "spirv-shrink";
  if (stem.ends_with(extension)) stem.resize(stem.size() - extension.size());
  return fmt::format("{}.other-{:08x}{}", stem, triage::hash_text(signature) >> 32, extension);
}

}  // namespace

Status save_other_failures(const oracle::OtherFailures& others, const std::string& out) {
  if (others.smallest().empty()) return {};
  print_note(counted(others.smallest().size(), "other failure") + " met on the way" +
             (others.some_left_out() ? ", and more that are left out:" : ":"));
  for (const auto& [signature, words] : others.smallest()) {
    const std::string path = other_failure_path(out, signature);
    if (Status saved = io::write_module(path, words); !saved) return saved;
    print_note(
        fmt::format("  {}\n    {} ({})", signature, path, counted(ir::count_instructions(words), "instruction")));
  }
  return {};
}

Status print_shrunk_command(const ShrinkFlags& flags, const oracle::ToolSettings& tool,
                            const oracle::WantedFailure& wanted, const reduce::Trial& result) {
  const auto still_fails = [&](const oracle::CommandLine& line) {
    oracle::ToolSettings settings = tool;
    settings.command = tool.in_our_folder ? line : oracle::anchored(line);
    oracle::Tool shorter(settings);
    const auto run_once = [&](const reduce::Trial& trial) -> Result<bool> {
      const Result<oracle::ToolRun> run = shorter.run(trial.words, trial.cancel);
      return run ? Result<bool>(wanted.shown_by(*run)) : run.error();
    };
    return oracle::repeated(run_once, flags.search.repetition)(result);
  };
  const Result<oracle::CommandLine> given = oracle::CommandLine::parse(flags.command);
  const Result<oracle::CommandLine> least = given ? oracle::drop_needless_flags(*given, still_fails) : given;
  if (!least) return least.error();

  print_note(fmt::format("The failure needs {} of the command's {}:", least->words.size() - 1,
                         counted(given->words.size() - 1, "argument")));
  const std::string text = oracle::shell_text(*least, oracle::shell_quoted(flags.out));
  if (flags.out != "-" && flags.stats_json != "-") return print_result(text + "\n");
  print_note(text);
  return {};
}

}  // namespace spvshrink::cli
