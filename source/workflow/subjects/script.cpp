#include <fmt/core.h>

#include "support/text.h"
#include "workflow/subjects/defined.h"
#include "workflow/subjects/subjects.h"

namespace spvshrink::workflow {
namespace {

class ScriptSubject : public CommandSubject {
 public:
  ScriptSubject(Task& task, ScriptSettings settings, oracle::Repetition repetition)
      : CommandSubject(task, {repetition, settings.test.limits.seconds}),
        settings_(std::move(settings)),
        script_(settings_.command, settings_.test) {}

  Status calibrate() override {
    if (settings_.defined) {
      const ir::Context input(task_.input.module);
      guard_ = Guard::for_unknown_launch(input, settings_.entry);
      keep_defined(task_, *guard_, input);
    }
    return CommandSubject::calibrate();
  }

  Status conclude(ir::WordSpan result) override {
    if (guard_) report_remaining_hazards(task_.events, *guard_, result);
    if (script_.timeouts() > 0)
      task_.events.on_note(
          fmt::format("{} timed out after {:.3g} s and counted as not interesting; --timeout sets the limit.",
                      counted(script_.timeouts(), "test call"), later_timeout()));
    return {};
  }

 private:
  Result<bool> run_once(const reduce::Trial& trial) override { return script_.as_test()(trial); }
  void set_timeout(double seconds) override { script_.set_timeout(seconds); }

  Result<bool> examine(const reduce::Trial& trial, double& seconds) override {
    const Result<ProcessResult> run = script_.run(trial.words, trial.cancel);
    if (!run) return Error{"cannot run the test: " + run.error().message};
    seconds = run->seconds;
    if (!run->succeeded()) last_failure_ = *run;
    return run->succeeded();
  }

  Refusal refusal() const override {
    const ProcessResult& run = last_failure_;
    const char* advice = "and 0 means interesting";
    if (run.ending == ProcessResult::Ending::TimedOut) advice = "and --timeout gives it longer";
    if (run.ending == ProcessResult::Ending::Signaled) advice = "and `spirv-shrink crash` keeps that without a script";
    return {fmt::format("not interesting: the test {}, {}{}", describe_ending(run), advice,
                        run.out.empty() ? "" : ". It printed:"),
            run.out};
  }

  ScriptSettings settings_;
  oracle::ScriptTest script_;
  ProcessResult last_failure_;
  std::optional<Guard> guard_;
};

}  // namespace

std::unique_ptr<Subject> script_subject(Task& task, ScriptSettings settings, oracle::Repetition repetition) {
  return std::make_unique<ScriptSubject>(task, std::move(settings), repetition);
}

}  // namespace spvshrink::workflow
