#include <fmt/core.h>

#include "oracle/command/needless_flags.h"
#include "support/stopwatch.h"
#include "transform/one_invocation.h"
#include "transform/zero_variables.h"
#include "workflow/subjects/defined.h"
#include "workflow/subjects/subjects.h"

namespace spvshrink::workflow {
namespace {

using oracle::MismatchTest;

// The device refuses what is not valid for Vulkan anyway, but the finders do better if the validator tells them.
void validate_for_vulkan(reduce::Options& options, ir::WordSpan input) {
  if (!options.validation || !options.validation->target_env.empty()) return;
  ir::ValidatorOptions rules = *options.validation;
  rules.target_env = "vulkan1.3";
  const ir::Validation valid = ir::validate(input, rules);
  rules.scalar_block_layout = rules.scalar_block_layout || !valid;
  if (valid || (valid.decided && ir::validate(input, rules))) options.validation = rules;
}

class MismatchSubject : public CommandSubject {
 public:
  MismatchSubject(Task& task, MismatchTest::Settings settings, oracle::Repetition repetition,
                  ShrunkCommandsEvent on_shrunk_commands)
      : CommandSubject(task, {repetition, settings.limits.seconds}),
        test_(std::move(settings)),
        on_shrunk_commands_(std::move(on_shrunk_commands)) {}

  // The input must show a mismatch, and not just be an unsteady shader.
  Result<std::optional<Refusal>> confirm(const reduce::Trial& input) override {
    Result<std::optional<Refusal>> refused = CommandSubject::confirm(input);
    if (!refused || *refused) return refused;
    const Result<MismatchTest::Verdict> unsteady = test_.compare_with_itself(input);
    if (!unsteady) return unsteady.error();
    if (!unsteady->differs) return refused;
    return std::optional(Refusal{"the shader disagrees with itself from run to run: " + unsteady->explanation});
  }

  Status calibrate() override {
    announce();
    validate_for_vulkan(task_.options, task_.input.words);
    Status status = CommandSubject::calibrate();
    if (status) status = try_one_workgroup();
    if (!status) return status;

    const ir::Context input(task_.input.module);
    Result<definedness::Launch> launch = oracle::launch_for(input, test_.settings().inputs);
    if (!launch) return launch.error();
    guard_.emplace(input, test_.settings().entry, *std::move(launch));
    // With one invocation nothing can race, so addresses need not stay distinct.
    for (const auto edit : {transform::keep_one_invocation, transform::zero_aggregates})
      if (status = try_first(edit); !status) return status;
    keep_defined(task_, *guard_, ir::Context(task_.input.module));
    return {};
  }

  Status conclude(ir::WordSpan result) override {
    const Result<MismatchTest::Verdict> last =
        task_.options.stop.stop_requested() ? MismatchTest::Verdict() : compare(result);
    if (last && last->differs) task_.events.on_note("In the result, " + last->explanation + ".");
    report_remaining_hazards(task_.events, *guard_, result);
    const Status concluded = CommandSubject::conclude(result);
    if (!concluded || !on_shrunk_commands_ || !last || !last->differs) return concluded;
    return shrink_command(result, last->explanation);
  }

 private:
  Result<bool> run_once(const reduce::Trial& trial) override {
    const Result<MismatchTest::Verdict> verdict = test_.compare(trial);
    if (!verdict) return verdict.error();
    if (verdict->timed_out) ++timeouts_;
    return verdict->differs;
  }
  void set_timeout(double seconds) override { test_.settings().limits.seconds = seconds; }

  Result<bool> examine(const reduce::Trial& trial, double& seconds) override {
    const Stopwatch stopwatch;
    const Result<MismatchTest::Verdict> latest = test_.compare(trial);
    if (!latest) return latest.error();
    seconds = stopwatch.seconds();
    if (!seen_.differs) seen_ = *latest;
    return latest->differs;
  }

  Refusal refusal() const override {
    Refusal refusal{"no mismatch: " + (seen_.differs ? "it shows too rarely for --need" : seen_.explanation),
                    seen_.command_output};
    if (seen_.failure == exec::Verdict::Unsupported) refusal.cause = Refusal::Cause::Unsupported;
    if (seen_.failure == exec::Verdict::Lost) refusal.cause = Refusal::Cause::DeviceLost;
    return refusal;
  }

  Result<MismatchTest::Verdict> compare(ir::WordSpan words) {
    ++calls_;
    return test_.compare({words, 0, task_.options.stop});
  }

  // Fewer flags might give another mismatch, so the wrong value must stay the same.
  Status shrink_command(ir::WordSpan result, const std::string& difference) {
    const auto once = [&](const reduce::Trial& trial) -> Result<bool> {
      const Result<MismatchTest::Verdict> verdict = test_.compare(trial);
      return verdict ? Result<bool>(verdict->differs && verdict->explanation == difference) : verdict.error();
    };
    const auto still_differs = [&](const oracle::Chain& commands) {
      test_.settings().command = commands.front();
      return oracle::repeated(once, policy_.repetition)({result, 0, task_.options.stop});
    };
    const Result<oracle::Chain> least = oracle::drop_needless_flags({*test_.settings().command}, still_differs);
    return least ? on_shrunk_commands_(*least, result) : least.error();
  }

  void announce() {
    std::string names;
    for (const auto& device : test_.devices()) {
      names += (names.empty() ? "" : " against ") + device->description();
      // A hang on a GPU would fail the other jobs' runs too.
      if (device->is_hardware()) task_.options.jobs = 1;
    }
    task_.events.on_note(fmt::format("Running on {}.\nMismatch: {}.", names, seen_.explanation));
  }

  Status try_one_workgroup() {
    std::array<uint32_t, 3>& groups = test_.settings().inputs.groups;
    const std::array<uint32_t, 3> given = std::exchange(groups, exec::Inputs().groups);
    if (groups == given) return {};
    const Result<MismatchTest::Verdict> verdict = compare(task_.input.words);
    if (!verdict) return verdict.error();
    if (verdict->differs) task_.events.on_note("One workgroup is enough: run the result without --groups.");
    if (!verdict->differs) groups = given;
    return {};
  }

  // Starts from the edited input if that still shows a mismatch. The edit is one that lets the guard admit more.
  Status try_first(void (*edit)(ir::Editor&)) {
    const reduce::Options& options = task_.options;
    if (options.target_function != ir::Id::None || options.keep_interface) return {};
    const ir::Context input(task_.input.module);
    ir::Editor editor(input);
    edit(editor);
    if (!editor.changed()) return {};
    ir::Context edited(editor.finish());
    const ir::Words words = ir::serialize(edited.module());
    if (!guard_->admits(edited) || (options.validation && !ir::validate(words, *options.validation))) return {};
    const Result<MismatchTest::Verdict> verdict = compare(words);
    if (!verdict) return verdict.error();
    if (verdict->differs) task_.input.module = std::move(edited).release();
    return {};
  }

  MismatchTest test_;
  ShrunkCommandsEvent on_shrunk_commands_;
  MismatchTest::Verdict seen_;  // On the input: the first that differs, or else the last.
  std::optional<Guard> guard_;
};

}  // namespace

std::unique_ptr<Subject> mismatch_subject(Task& task, MismatchTest::Settings settings, oracle::Repetition repetition,
                                          ShrunkCommandsEvent on_shrunk_commands) {
  return std::make_unique<MismatchSubject>(task, std::move(settings), repetition, std::move(on_shrunk_commands));
}

}  // namespace spvshrink::workflow
