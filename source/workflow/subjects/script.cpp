#include <fmt/core.h>

#include "exec/reference/reference.h"
#include "support/files.h"
#include "workflow/subjects/defined.h"
#include "workflow/subjects/subjects.h"

namespace spvshrink::workflow {
namespace {

constexpr std::chrono::seconds kTimeForReference{5};
constexpr const char* kSpirvReducePrefix = "temp_";
constexpr const char* kBareNameNote =
    "The test needs a bare file name, so candidates are written to the working folder.";

class ScriptSubject : public CommandSubject {
 public:
  ScriptSubject(Task& task, ScriptSettings settings, oracle::Repetition repetition)
      : CommandSubject(task, {repetition, settings.test.limits.seconds}),
        settings_(std::move(settings)),
        script_(settings_.command, settings_.test) {}

  // A script for spirv-reduce may count on a bare name in the working folder, as in "opt_$1".
  Result<std::optional<Refusal>> confirm(const reduce::Trial& input) override {
    Result<std::optional<Refusal>> refused = CommandSubject::confirm(input);
    if (!refused || !*refused || last_failure_.ending != ProcessResult::Ending::Exited || !use_bare_name())
      return refused;
    Result<std::optional<Refusal>> bare = CommandSubject::confirm(input);
    if (bare && *bare) return refused;
    if (bare) task_.events.on_note(kBareNameNote);
    return bare;
  }

  // If such a script waits for a tool to fail, a path makes it accept anything.
  Result<bool> tell_apart(const reduce::Trial& input, const reduce::Trial& empty) override {
    if (!use_bare_name()) return false;
    const Result<bool> accepts_empty = test_before_search(empty);
    if (!accepts_empty) return accepts_empty.error();
    const Result<std::optional<Refusal>> refused =
        *accepts_empty ? std::optional(Refusal()) : CommandSubject::confirm(input);
    if (!refused) return refused.error();
    if (*refused) script_.set_file_prefix(std::nullopt);
    if (!*refused) task_.events.on_note(kBareNameNote);
    set_timeout(later_timeout());
    return !*refused;
  }

  Status calibrate() override {
    if (settings_.defined) {
      const ir::Context input(task_.input.module);
      guard_ = Guard::for_unknown_launch(input, settings_.entry);
      keep_defined(task_, *guard_);
      announce_hazards(task_.events, *guard_, input);
      // Otherwise the script's data is too unlike ours to learn anything.
      asks_reference_ = on_reference({task_.input.words, 0, task_.options.stop}) == exec::Verdict::Done;
    }
    return CommandSubject::calibrate();
  }

  Status conclude(ir::WordSpan result) override {
    if (guard_) report_remaining_hazards(task_.events, *guard_, result);
    return CommandSubject::conclude(result);
  }

 private:
  // False if the candidates' names are settled already, or the working folder cannot take them.
  bool use_bare_name() {
    if (settings_.test.file_prefix || !check_writable(kSpirvReducePrefix)) return false;
    script_.set_file_prefix(settings_.test.file_prefix.emplace(kSpirvReducePrefix));
    return true;
  }

  Result<bool> run_once(const reduce::Trial& trial) override {
    const Result<ProcessResult> run = script_.run(trial.words, trial.cancel);
    if (!run) return run.error();
    if (run->ending == ProcessResult::Ending::TimedOut) ++timeouts_;
    return run->succeeded() && !(asks_reference_ && on_reference(trial) == exec::Verdict::Undefined);
  }

  exec::Verdict on_reference(const reduce::Trial& trial) const {
    exec::Job job{{{{trial.words.begin(), trial.words.end()}, settings_.entry}}};
    job.inputs.timeout = kTimeForReference;
    job.inputs.size = {2, 2};
    if (task_.options.validation) job.inputs.validators = task_.options.validation->workers;
    const Result<exec::Outcome> outcome = exec::reference::open_reference()->run(job, trial.cancel);
    return outcome ? outcome->verdict : exec::Verdict::Failed;
  }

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
    return {fmt::format("not interesting: the test {}, {}{}{}", describe_ending(run), advice,
                        run.ending == ProcessResult::Ending::Exited ? repeat_hint() : "",
                        run.out.empty() ? "" : ". It printed:"),
            run.out};
  }

  ScriptSettings settings_;
  oracle::ScriptTest script_;
  ProcessResult last_failure_;
  std::optional<Guard> guard_;
  bool asks_reference_ = false;
};

}  // namespace

std::unique_ptr<Subject> script_subject(Task& task, ScriptSettings settings, oracle::Repetition repetition) {
  return std::make_unique<ScriptSubject>(task, std::move(settings), repetition);
}

}  // namespace spvshrink::workflow
