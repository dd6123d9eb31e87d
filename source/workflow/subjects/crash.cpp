#include <fmt/core.h>

#include "io/output.h"
#include "oracle/command/needless_flags.h"
#include "oracle/other_failures.h"
#include "oracle/wanted_failure.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/text.h"
#include "workflow/subjects/amber_script.h"
#include "workflow/subjects/subjects.h"

namespace spvshrink::workflow {
namespace {

using ToolVerdict = oracle::ToolRun::Verdict;

// Named after the signature, so that a later run replaces only a shader with the same failure.
std::string other_failure_path(const std::string& out, const std::string& signature, const std::string& extension) {
  std::string stem = io::is_replaceable(out) ? out : "spirv-shrink";
  if (has_extension(stem, extension)) stem.resize(stem.size() - extension.size());
  return fmt::format("{}.other-{:08x}{}", stem, hash_text(signature) >> 32, extension);
}

class CrashSubject : public CommandSubject {
 public:
  CrashSubject(Task& task, CrashSettings settings, oracle::Repetition repetition)
      : CommandSubject(task, {repetition, settings.tool.limits.seconds}),
        settings_(std::move(settings)),
        tool_(settings_.tool) {
    on_input_.need = 1;  // The first failure is the one to keep.
  }

  Status calibrate() override {
    const Events& events = task_.events;
    const bool failed = seen_.verdict == ToolVerdict::Failed;
    const bool hang = settings_.tool.hang_is_failure;
    if (failed)
      events.on_note(fmt::format("Signature{}: {}", seen_.signature.weak ? " (weak)" : "", seen_.signature.text));
    if (settings_.match) {
      events.on_note(hang ? "Keeping any hang that --match finds." : "Keeping whatever --match finds.");
      wanted_.emplace(*settings_.match, failed);
    } else {
      if (seen_.signature.weak && !hang)
        events.on_warning("no message or stack identifies this failure, so the result may fail for another reason");
      wanted_.emplace(seen_.signature.text, task_.input.module);
    }
    return CommandSubject::calibrate();
  }

  Status conclude(ir::WordSpan result) override {
    Status saved = CommandSubject::conclude(result);
    if (saved) saved = save_other_failures();
    if (!saved || task_.options.stop.stop_requested()) return saved;
    // Last, so that OUT fails under the whole command as well as under the short one.
    oracle::ToolSettings least = tool_.settings();
    const reduce::Trial trial{result, 0, task_.options.stop};
    if (settings_.on_shrunk_commands) saved = shrink_command(trial, least);
    if (!saved || !settings_.on_last_run) return saved;
    oracle::ToolRun run;
    const Result<bool> failed = fails_under(least, trial, run);
    if (!failed) return failed.error();
    if (!trial.cancel.stop_requested()) settings_.on_last_run(least, run, *failed, result);
    return {};
  }

 private:
  void set_timeout(double seconds) override { tool_.set_timeout(seconds); }

  Result<bool> run_once(const reduce::Trial& trial) override {
    const Result<oracle::ToolRun> run = tool_.run(trial.words, trial.cancel);
    if (!run) return run.error();
    if (wanted_->shown_by(*run)) return true;
    if (run->verdict == ToolVerdict::TimedOut) ++timeouts_;
    others_.note(*run, trial.words);
    return false;
  }

  Result<bool> examine(const reduce::Trial& trial, double& seconds) override {
    Result<oracle::ToolRun> run = tool_.run(trial.words, trial.cancel);
    if (!run) return Error{"cannot run the command: " + run.error().message};
    seen_ = *std::move(run);
    seconds = seen_.process.seconds;
    return objection().empty();
  }

  Refusal refusal() const override {
    const bool unsupported = seen_.verdict == ToolVerdict::Unsupported;
    return {objection(), seen_.output(), unsupported ? Refusal::Cause::Unsupported : Refusal::Cause::NotInteresting};
  }

  // Why the run on the input gives nothing to keep, or "".
  std::string objection() const {
    if (seen_.verdict == ToolVerdict::Unsupported) return "the module cannot be given to the device";
    if (seen_.verdict == ToolVerdict::TimedOut)
      return "the command timed out; --hang SECONDS shrinks a hang, and --timeout gives it longer";
    const std::string ending = describe_ending(seen_.process);
    if (seen_.verdict == ToolVerdict::FailedEarly)
      return "a command before the last --then " + ending + "; leave out the commands after it to keep that failure";
    if (settings_.tool.hang_is_failure && seen_.process.ending != ProcessResult::Ending::TimedOut)
      return fmt::format("the command does not hang: it {} after {:.2f} s", ending, seen_.process.seconds);
    if (!settings_.match && settings_.tool.packaging && tells_of_failed_expect(seen_.output()))
      return std::string(kExpectIsNoTest);
    if (!settings_.match)
      return seen_.verdict == ToolVerdict::Failed ? "" : "the command does not fail: " + advice() + repeat_hint();
    if (oracle::WantedFailure(*settings_.match, false).shown_by(seen_)) return "";
    return "--match finds nothing in the output of the command, which " + ending + repeat_hint();
  }

  // For a command that succeeds.
  std::string advice() const {
    const oracle::ToolSettings& tool = settings_.tool;
    if (tool.commands.size() > 1) return "it and each --then exited with status 0";
    if (seen_.verdict == ToolVerdict::NoModule)
      return "it exited with status 0, and wrote no SPIR-V to @out; --then 'NEXT @out' checks another language";
    if (seen_.verdict == ToolVerdict::Unjudged) return "it exited with status 0, and what it wrote cannot be validated";
    if (tool.checks_output())
      return "it exited with status 0, and what it wrote is valid; `spirv-shrink mismatch` checks what that computes";
    if (oracle::count_markers(tool.commands, oracle::kOutputMarker) > 0)
      return "it exited with status 0, and --no-validate leaves @out unchecked";
    if (oracle::is_device_command(tool.commands.front())) return "it exited with status 0";
    return "it exited with status 0; if its output is bad, have it write to @out, which is then validated, or add "
           "--then 'NEXT @out' for a command that rejects it";
  }

  Status save_other_failures() const {
    if (others_.smallest().empty()) return {};
    task_.events.on_note(counted(others_.smallest().size(), "other failure") + " met on the way" +
                         (others_.some_left_out() ? ", and more that are left out:" : ":"));
    for (const auto& [signature, words] : others_.smallest()) {
      const std::optional<oracle::Packaging>& packaging = settings_.tool.packaging;
      const std::string path = other_failure_path(
          settings_.out, signature, io::is_assembly_path(settings_.out) ? ".spvasm" : oracle::extension_of(packaging));
      if (Status saved = packaging ? oracle::write_candidate(path, words, packaging) : io::write_module(path, words);
          !saved)
        return saved;
      task_.events.on_note(
          fmt::format("  {}\n    {} ({})", signature, path, counted(ir::count_instructions(words), "instruction")));
    }
    return {};
  }

  // `shown` gets the last run that showed the failure or, if none did, the last.
  Result<bool> fails_under(const oracle::ToolSettings& settings, const reduce::Trial& result,
                           oracle::ToolRun& shown) const {
    oracle::Tool tool(settings);
    const auto once = [&](const reduce::Trial& trial) -> Result<bool> {
      Result<oracle::ToolRun> run = tool.run(trial.words, trial.cancel);
      if (!run) return run.error();
      const bool fails = wanted_->shown_by(*run);
      if (fails || !wanted_->shown_by(shown)) shown = *std::move(run);
      return fails;
    };
    return oracle::repeated(once, policy_.repetition)(result);
  }

  Status shrink_command(const reduce::Trial& result, oracle::ToolSettings& settings) const {
    const auto still_fails = [&](const oracle::Chain& commands) {
      settings.commands = commands;
      oracle::ToolRun unused;
      return fails_under(settings, result, unused);
    };
    const Result<oracle::Chain> least = oracle::drop_needless_flags(settings_.tool.commands, still_fails);
    if (!least) return least.error();
    settings.commands = *least;
    return settings_.on_shrunk_commands(*least, result.words);
  }

  CrashSettings settings_;
  oracle::Tool tool_;
  oracle::ToolRun seen_;
  std::optional<oracle::WantedFailure> wanted_;
  oracle::OtherFailures others_;
};

}  // namespace

std::unique_ptr<Subject> crash_subject(Task& task, CrashSettings settings, oracle::Repetition repetition) {
  return std::make_unique<CrashSubject>(task, std::move(settings), repetition);
}

}  // namespace spvshrink::workflow
