#include <fmt/core.h>

#include "oracle/script_test.h"
#include "shrink/defined.h"
#include "shrink/shrinker.h"
#include "subcommands.h"

namespace spvshrink::cli {
namespace {

struct ScriptOnInput {
  bool interesting = false;
  FirstRun cost{0, 0};
  ProcessResult last_failure;
};

Result<ScriptOnInput> run_script_on_input(oracle::ScriptTest& script, const reduce::Trial& input,
                                          oracle::Repetition repetition) {
  ScriptOnInput outcome;
  const auto run_once = [&](const reduce::Trial& trial) -> Result<bool> {
    const Result<ProcessResult> result = script.run(trial.words, trial.cancel);
    if (!result) return Error{"cannot run the test: " + result.error().message};
    ++outcome.cost.calls;
    if (result->succeeded()) {
      outcome.cost.seconds = std::max(outcome.cost.seconds, result->seconds);
    } else {
      outcome.last_failure = *result;
    }
    return result->succeeded();
  };
  const Result<bool> interesting = oracle::repeated(run_once, repetition)(input);
  if (!interesting) return interesting.error();
  outcome.interesting = *interesting;
  return outcome;
}

void explain_uninteresting_input(const std::string& path, const ProcessResult& run) {
  const char* advice = "and 0 means interesting";
  if (run.ending == ProcessResult::Ending::TimedOut) advice = "and --timeout gives it longer";
  if (run.ending == ProcessResult::Ending::Signaled) advice = "and `spirv-shrink crash` keeps that without a script";
  print_error({fmt::format("{}: not interesting: the test {}, {}{}", io::input_name(path), describe_ending(run), advice,
                           run.out.empty() ? "" : ". It printed:")});
  print_command_output(run.out);
}

}  // namespace

Result<int> reduce_command(Flags& flags, Session& session) {
  ShrinkFlags shrink;
  oracle::ScriptTest::Settings settings;
  flags.describe("IN -o OUT [options] -- TEST [ARG...]",
                 "Shrinks a SPIR-V module while TEST exits with 0. The candidate's path replaces @@, or goes last.\n"
                 "IN is a binary, assembly, hex words, GLSL or HLSL, or - for stdin. OUT is always the best so far.");
  add_shrink_flags(flags, shrink, "1");
  flags.add("--temp-file-prefix", "PREFIX", settings.file_prefix, "Start candidates' paths with this");
  bool defined = false;
  flags.add_switch("--defined", defined, "Add no undefined behaviour, for a test that looks at the shader's results");
  flags.add_check([&] { return shrink.command.empty() ? Error{"TEST is missing"} : Status(); });
  if (const std::optional<int> status = flags.parse()) return *status;

  Result<Shrinker> shrinker = Shrinker::prepare(shrink, session);
  if (!shrinker) return shrinker.error();
  Result<oracle::CommandLine> command = oracle::CommandLine::parse(shrink.command);
  if (!command) return Error{"cannot run the test: " + command.error().message};

  const std::optional<double> timeout = shrink.search.limits.seconds;
  settings.limits = {timeout.value_or(oracle::kFirstRunTimeout), shrink.search.limits.memory_bytes};
  settings.own_tmpdir = shrink.search.jobs.has_value();
  oracle::ScriptTest script(*std::move(command), settings);
  const Result<ScriptOnInput> first =
      run_script_on_input(script, {shrinker->input().words, 0, session.stop_token()}, shrink.search.repetition);
  if (!first) return first.error();
  if (!first->interesting) {
    if (session.stop_signal() == 0) explain_uninteresting_input(shrink.in, first->last_failure);
    return kExitError;
  }

  const double later_timeout = timeout.value_or(oracle::default_timeout(first->cost.seconds));
  script.set_timeout(later_timeout);
  std::optional<analysis::definedness::Guard> guard;
  if (defined) {
    const ir::Context input(shrinker->input().module);
    guard = analysis::definedness::Guard::for_unknown_launch(input, shrink.search.input.source.entry);
    keep_defined(shrinker->options(), *guard, input);
  }
  const Result<reduce::Reduction> reduction = shrinker->run(script.as_test(), first->cost);
  if (!reduction) return reduction.error();
  if (guard) report_remaining_hazards(*guard, reduction->words);
  if (script.timeouts() > 0)
    print_note(fmt::format("{} timed out after {:.3g} s and counted as not interesting; --timeout sets the limit.",
                           counted(script.timeouts(), "test call"), later_timeout));
  return kExitDone;
}

}  // namespace spvshrink::cli
