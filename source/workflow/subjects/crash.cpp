#include <fmt/core.h>

#include "amber/case/script_case.h"
#include "oracle/kept_devices.h"
#include "workflow/subjects/false_failures.h"
#include "workflow/subjects/subjects.h"

namespace spvshrink::workflow {
namespace {

using ToolVerdict = oracle::ToolRun::Verdict;

class CrashSubject : public CommandSubject {
 public:
  CrashSubject(Task& task, CrashSettings settings, oracle::Repetition repetition)
      : CommandSubject(task, {repetition, settings.tool.runner.limits.seconds}),
        settings_(std::move(settings)),
        tool_(settings_.tool) {
    on_input_.need = 1;  // The first failure is the one to keep.
  }

  Result<std::optional<Rejection>> confirm(const reduce::Trial& input) override {
    const Events& events = task_.events;
    set_timeout(policy_.timeout.value_or(policy_.first_timeout));
    lower_refused_version(task_, tool_, input.cancel);
    Result<std::optional<Rejection>> rejection = CommandSubject::confirm({task_.input.given, 0, input.cancel});
    if (!rejection || *rejection || seen_.verdict != ToolVerdict::Failed) return rejection;
    events.on_note(fmt::format("Signature{}: {}", seen_.signature.weak ? " (weak)" : "", seen_.signature.text));
    if (settings_.match || !seen_.exited_with_error()) return rejection;
    ++calls_;
    set_timeout(later_timeout());
    if (!fails_without_spirv(task_.input.given, seen_.signature.text, tool_, input.cancel)) return rejection;
    const std::string why =
        std::string(kFailsWithoutSpirv) + "; does it read a binary module? --match keeps the failure all the same";
    return std::optional(Rejection{{Failure::Kind::NotInteresting, why}, seen_.output()});
  }

  Status calibrate() override {
    const Events& events = task_.events;
    const bool failed = seen_.verdict == ToolVerdict::Failed;
    const bool hang = settings_.tool.hang_is_failure;
    // The frames in a crash's signature name the tool's own parts, such as blocks and loops, and would mislead.
    const bool has_frames = !seen_.stack.frames.empty();
    task_.options.failure_message = seen_.output() + (has_frames ? "" : "\n" + seen_.signature.text);
    keep_stage_for_later_commands(settings_.tool, task_.options);
    if (settings_.match) {
      events.on_note(hang ? "Keeping any hang that --match finds." : "Keeping whatever --match finds.");
      wanted_.emplace(*settings_.match, failed);
    } else {
      if (seen_.signature.weak && !hang)
        events.on_warning("no message or stack identifies this failure, so the result may fail for another reason");
      wanted_.emplace(seen_.signature.text, task_.input.given);
    }
    return CommandSubject::calibrate();
  }

  Result<bool> shrink_test(const ir::Case& result) override {
    if (!settings_.on_shrunk_commands) return false;
    has_shrunk_commands_ = true;
    return drop_flags(tool_, *wanted_, result);
  }

  Result<bool> was_misled(const reduce::Trial& result) override {
    return devices_.have_misled(result.candidate, *wanted_, result.cancel);
  }

  Status conclude(const ir::Case& result) override {
    Status saved = CommandSubject::conclude(result);
    if (saved && !others_.smallest().empty()) saved = settings_.on_other_failures(others_);
    // Even after a stop, since the result may need them.
    const oracle::ToolSettings& least = tool_.settings();
    if (saved && has_shrunk_commands_) saved = settings_.on_shrunk_commands(least.commands(), result);
    if (!saved || !settings_.on_last_run || task_.options.stop.stop_requested()) return saved;
    const reduce::Trial trial{result, 0, task_.options.stop};
    oracle::ToolRun run;
    const Result<bool> failed = fails_under(least, trial, run);
    if (!failed) return failed.error();
    if (!trial.cancel.stop_requested()) settings_.on_last_run(least, run, *failed, result);
    return {};
  }

 private:
  void set_timeout(double seconds) override { tool_.set_timeout(seconds); }

  Result<bool> run_once(const reduce::Trial& trial) override {
    // Which of an archive's pipelines matter may depend on all that a process has built.
    const bool is_bisecting = trial.candidate.stages.empty();
    const Result<oracle::ToolRun> run = is_bisecting ? tool_.run(trial.candidate, trial.cancel)
                                                     : devices_.test(trial.candidate, *wanted_, trial.cancel);
    if (!run) return run.error();
    if (wanted_->shown_by(*run)) return true;
    if (run->verdict == ToolVerdict::TimedOut) ++timeouts_;
    if (!is_bisecting) others_.note(*run, trial.candidate);
    return false;
  }

  Result<bool> examine(const reduce::Trial& trial, double& seconds) override {
    Result<oracle::ToolRun> run = tool_.run(trial.candidate, trial.cancel);
    if (!run) return Error{"cannot run the command: " + run.error().message};
    seen_ = *std::move(run);
    seconds = seen_.process.seconds;
    return objection().empty();
  }

  Rejection rejection() const override {
    const bool unsupported = seen_.verdict == ToolVerdict::Unsupported;
    return {{unsupported ? Failure::Kind::Unsupported : Failure::Kind::NotInteresting, objection()}, seen_.output()};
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
    if (settings_.keeps_statistic && !seen_.is_past_bound())
      return seen_.verdict == ToolVerdict::Failed ? "the driver fails on it, and so has no statistics"
                                                  : "the driver's statistics do not meet the condition";
    if (!settings_.match && amber::source_of(task_.input.given) != nullptr && seen_.fails_an_expect())
      return amber::kExpectIsNoTest;
    if (!settings_.match)
      return seen_.verdict == ToolVerdict::Failed ? "" : "the command does not fail: " + advice() + repeat_hint();
    if (oracle::WantedFailure(*settings_.match, false).shown_by(seen_)) return "";
    return "--match finds nothing in the output of the command, which " + ending + repeat_hint();
  }

  // For a command that succeeds.
  std::string advice() const {
    const oracle::ToolSettings& tool = settings_.tool;
    if (tool.commands().size() > 1) return "it and each --then exited with status 0";
    if (seen_.verdict == ToolVerdict::NoModule)
      return "it exited with status 0, and wrote no SPIR-V to @out; --then 'NEXT @out' checks another language";
    if (seen_.verdict == ToolVerdict::Unjudged) return "it exited with status 0, and what it wrote cannot be validated";
    if (tool.checks_output())
      return "it exited with status 0, and what it wrote is valid; `spirv-shrink mismatch` checks what that computes";
    if (oracle::count_markers(tool.commands(), oracle::kOutputMarker) > 0)
      return "it exited with status 0, and --no-validate leaves @out unchecked";
    if (tool.commands().front().is_our_run) return "it exited with status 0";
    return "it exited with status 0; if its output is bad, have it write to @out, which is then validated, or add "
           "--then 'NEXT @out' for a command that rejects it; if it only prints an error, name that with --match";
  }

  // `shown` gets the last run that showed the failure or, if none did, the last.
  Result<bool> fails_under(const oracle::ToolSettings& settings, const reduce::Trial& result,
                           oracle::ToolRun& shown) const {
    oracle::Tool tool(settings);
    const auto once = [&](const reduce::Trial& trial) -> Result<bool> {
      Result<oracle::ToolRun> run = tool.run(trial.candidate, trial.cancel);
      if (!run) return run.error();
      const bool fails = wanted_->shown_by(*run);
      if (fails || !wanted_->shown_by(shown)) shown = *std::move(run);
      return fails;
    };
    return oracle::repeated(once, policy_.repetition)(result);
  }

  CrashSettings settings_;
  oracle::Tool tool_;
  oracle::KeptDevices devices_{tool_};
  oracle::ToolRun seen_;
  std::optional<oracle::WantedFailure> wanted_;
  oracle::OtherFailures others_;
  bool has_shrunk_commands_ = false;
};

}  // namespace

std::unique_ptr<Subject> crash_subject(Task& task, CrashSettings settings, oracle::Repetition repetition) {
  return std::make_unique<CrashSubject>(task, std::move(settings), repetition);
}

}  // namespace spvshrink::workflow
