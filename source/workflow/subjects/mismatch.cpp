#include "workflow/subjects/mismatch.h"

#include <fmt/core.h>

#include "oracle/command/needless_flags.h"
#include "reflect/entry_points.h"
#include "support/stopwatch.h"
#include "transform/one_invocation.h"
#include "transform/zero_variables.h"
#include "workflow/head_start.h"
#include "workflow/subjects/defined.h"

namespace spvshrink::workflow {
namespace {

using oracle::Blame, oracle::MismatchTest, oracle::MismatchVerdict;

// The device refuses what is not valid for Vulkan anyway, but the finders do better if the validator tells them.
void validate_for_vulkan(reduce::Options& options, ir::WordSpan input) {
  if (!options.validation || !options.validation->target_env.empty()) return;
  ir::ValidatorOptions rules = *options.validation;
  rules.target_env = "vulkan1.3";
  const ir::Validation valid = ir::validate(input, rules);
  rules.scalar_block_layout = rules.scalar_block_layout || !valid;
  if (valid || (valid.decided && ir::validate(input, rules))) options.validation = rules;
}

bool draws_pixels(const ir::Context& module, const std::string& entry) {
  const Result<ir::Index> chosen = reflect::select_entry_point(module, entry);
  return chosen && ir::EntryPoint(module[*chosen]).model() == spv::ExecutionModel::Fragment;
}

class MismatchSubject : public CommandSubject {
 public:
  MismatchSubject(Task& task, MismatchTest::Settings settings, RunPolicy policy, MismatchEvents events)
      : CommandSubject(task, policy),
        test_(std::move(settings)),
        events_(std::move(events)),
        given_size_(test_.settings().inputs.size) {}

  // The input must show a mismatch, and not just be an unsteady shader.
  Result<std::optional<Refusal>> confirm(const reduce::Trial& input) override {
    Result<std::optional<Refusal>> refused = CommandSubject::confirm(input);
    if (!refused || *refused || test_.searches_on_reference()) return refused;
    const Result<MismatchVerdict> unsteady = test_.compare_with_itself(input);
    if (!unsteady) return unsteady.error();
    if (!unsteady->differs()) return refused;
    return std::optional(Refusal{"the shader disagrees with itself from run to run: " + unsteady->explanation, "",
                                 Refusal::Cause::Inconclusive});
  }

  Status calibrate() override {
    announce();
    validate_for_vulkan(task_.options, task_.input.words);
    Status status = CommandSubject::calibrate();
    const ir::Context input(task_.input.module);
    exec::Inputs& inputs = test_.settings().inputs;
    if (status) status = try_least(inputs.groups, "One workgroup is enough: run the result without --groups.");
    const bool is_fragment = draws_pixels(input, test_.settings().entry);
    draws_ = is_fragment || !test_.settings().partners.empty();
    if (status && !inputs.draw && is_fragment)
      status = try_least(inputs.size, "One pixel is enough: run the result with --size 1.");
    if (!status) return status;

    Result<definedness::Launch> launch = oracle::launch_for(input, inputs, test_.settings().spec);
    if (!launch) return launch.error();
    guard_.emplace(input, test_.settings().entry, *std::move(launch));
    keep_defined(task_, *guard_);
    const bool may_edit = !task_.options.keep_interface && task_.options.step_limit != size_t{0};
    // These let the guard admit more. With one invocation nothing can race, so addresses need not stay distinct.
    for (const auto edit : {transform::keep_one_invocation, transform::zero_aggregates})
      if (status && may_edit) status = try_head_start(task_, *this, edit);
    announce_hazards(task_.events, *guard_, ir::Context(task_.input.module));
    return status;
  }

  Status conclude(ir::WordSpan result) override {
    const Result<MismatchVerdict> last = task_.options.stop.stop_requested() ? MismatchVerdict() : compare(result);
    if (last && last->differs()) {
      task_.events.on_note("In the result, " + last->explanation + ".");
      if (last->blame.any() && !seen_.blame.any()) task_.events.on_note(judgement(*last));
      if (test_.searches_on_reference()) confirm_on_device(result);
    }
    const std::string hazards = tell_of_hazards(result, last && last->ran_clean);
    Status concluded = CommandSubject::conclude(result);
    if (!last || !last->differs()) return concluded;
    if (concluded && events_.on_shrunk_commands) concluded = shrink_command(result, last->explanation);
    return concluded && events_.on_finding ? events_.on_finding(finding(result, *last, hazards)) : concluded;
  }

 private:
  Result<bool> run_once(const reduce::Trial& trial) override {
    const Result<MismatchVerdict> verdict = test_.compare(trial);
    if (!verdict) return verdict.error();
    if (verdict->timed_out) ++timeouts_;
    return verdict->differs();
  }
  void set_timeout(double seconds) override { test_.settings().limits.seconds = seconds; }

  Result<bool> examine(const reduce::Trial& trial, double& seconds) override {
    const Stopwatch stopwatch;
    const Result<MismatchVerdict> latest = seen_.differs() ? test_.compare(trial) : test_.examine(trial);
    if (!latest) return latest.error();
    seconds = stopwatch.seconds();
    if (!seen_.differs()) seen_ = *latest;
    return latest->differs();
  }

  Refusal refusal() const override {
    if (seen_.failure == exec::Verdict::Undefined && test_.settings().needs_sure_fault)
      return {undefined_behaviour(), "", Refusal::Cause::Undefined};
    if (seen_.failure == exec::Verdict::Undefined)
      return {"the results cannot be trusted, since the shader has " + undefined_behaviour() +
                  (test_.has_devices_on_both_sides() ? " (--allow-undefined compares them all the same)"
                                                     : " (--allow-undefined needs a device on both sides)"),
              "", Refusal::Cause::Undefined};
    const bool compared = seen_.kind != MismatchVerdict::Kind::NotCompared;
    Refusal refusal{(compared ? "no mismatch: " : "nothing could be compared: ") +
                        (seen_.differs() ? "it shows too rarely for --need" : seen_.explanation),
                    seen_.command_output};
    if (seen_.kind != MismatchVerdict::Kind::Agree) refusal.cause = Refusal::Cause::Inconclusive;
    if (seen_.failure == exec::Verdict::Unsupported) refusal.cause = Refusal::Cause::Unsupported;
    if (seen_.failure == exec::Verdict::Lost) refusal.cause = Refusal::Cause::DeviceLost;
    return refusal;
  }

  // With its source line, where the input was compiled without any.
  std::string undefined_behaviour() const {
    const std::optional<ir::Module> lined = task_.input.with_lines();
    const std::string reason =
        lined ? test_.undefined_behaviour_in({ir::serialize(*lined), 0, task_.options.stop}) : "";
    return reason.empty() ? seen_.explanation : reason;
  }

  Result<MismatchVerdict> compare(ir::WordSpan words) {
    ++calls_;
    return test_.compare({words, 0, task_.options.stop});
  }

  // Fewer flags might give another mismatch, so the wrong value must stay the same.
  Status shrink_command(ir::WordSpan result, const std::string& difference) {
    const auto once = [&](const reduce::Trial& trial) -> Result<bool> {
      const Result<MismatchVerdict> verdict = test_.compare(trial);
      return verdict ? Result<bool>(verdict->differs() && verdict->explanation == difference) : verdict.error();
    };
    const auto still_differs = [&](const oracle::Chain& commands) {
      test_.settings().command = commands.front();
      return oracle::repeated(once, policy_.repetition)({result, 0, task_.options.stop});
    };
    const Result<oracle::Chain> least = oracle::drop_needless_flags({*test_.settings().command}, still_differs);
    if (!least) return least.error();
    test_.settings().command = least->front();
    return events_.on_shrunk_commands(*least, result);
  }

  std::string judgement(const MismatchVerdict& verdict) {
    if (!verdict.blame.any())
      return "The reference cannot tell which side is wrong: " + (verdict.doubt.empty() ? seen_ : verdict).doubt + ".";
    const oracle::Executors sides = test_.executors();
    std::string first = sides.first.description();
    std::string second = sides.second.description();
    if (test_.settings().command) second += ", on the command's output";
    if (first == second) {
      first += ", without --against";
      second += ", with --against";
    }
    if (verdict.blame.second == Blame::Second::Command) second = "the command";
    if (verdict.blame.second == Blame::Second::CommandOrDevice) second = "either the command or " + second;
    if (!verdict.blame.first) return "Wrong: " + second;
    return "Wrong: " + first + (verdict.blame.second == Blame::Second::Right ? "" : "; and " + second);
  }

  void announce() {
    const oracle::Executors sides = test_.executors();
    std::string names = sides.first.description();
    if (&sides.second != &sides.first) names += " against " + sides.second.description();
    if (test_.searches_on_reference()) {
      names = sides.reference.description();
    } else if (sides.first.is_hardware() || sides.second.is_hardware()) {
      task_.options.jobs = 1;  // A hang on a GPU would fail the other jobs' runs too.
    }
    task_.events.on_note(fmt::format("Running on {}.\nMismatch: {}.\n{}", names, seen_.explanation, judgement(seen_)));
  }

  void confirm_on_device(ir::WordSpan result) {
    if (!test_.has_device()) return;
    ++calls_;
    set_timeout(policy_.timeout.value_or(policy_.first_timeout));  // The reference's times say nothing of a driver's.
    const Result<MismatchVerdict> verdict = test_.compare_on_device({result, 0, task_.options.stop});
    const std::string device = test_.executors().first.description();
    if (verdict && verdict->differs()) return task_.events.on_note("Confirmed on " + device + ".");
    task_.events.on_warning(fmt::format("only the reference shows the mismatch in the result; on {}, {}", device,
                                        verdict ? verdict->explanation : verdict.error().message));
  }

  // Keeps ones in place of the counts if the input still shows the mismatch.
  template <size_t kAxes>
  Status try_least(std::array<uint32_t, kAxes>& counts, const char* note) {
    const std::array<uint32_t, kAxes> given = counts;
    counts.fill(1);
    if (counts == given) return {};
    const Result<MismatchVerdict> verdict = compare(task_.input.words);
    if (!verdict) return verdict.error();
    if (verdict->differs()) task_.events.on_note(note);
    if (!verdict->differs()) counts = given;
    return {};
  }

  // Gives the lines that it said, for a report.
  std::string tell_of_hazards(ir::WordSpan result, bool ran_clean) const {
    std::string lines;
    const auto keeping = [&lines](const std::function<void(std::string_view)>& say) {
      return [&lines, say](std::string_view line) {
        say(line);
        lines.append(line).append("\n");
      };
    };
    report_remaining_hazards({keeping(task_.events.on_note), keeping(task_.events.on_warning)}, *guard_, result,
                             ran_clean);
    return lines;
  }

  MismatchFinding finding(ir::WordSpan result, const MismatchVerdict& verdict, const std::string& hazards) {
    set_timeout(policy_.timeout.value_or(policy_.first_timeout));
    const oracle::Executors all = test_.executors();
    const bool first_is_wrong = verdict.blame.first || (!verdict.blame.any() && !test_.settings().command);
    MismatchFinding found{test_.settings(),         verdict,       judgement(verdict), hazards, all.first.description(),
                          all.second.description(), first_is_wrong};
    if (verdict.is_undefined_output) {
      found.on_least_data = Error{"what the command makes has undefined behaviour, so no result of it can be expected"};
      return found;
    }
    found.on_least_data = on_least_data(result, verdict.blame, first_is_wrong);
    if (draws_) found.drawn = drawn(result);
    return found;
  }

  Result<amber::WrongResult> on_least_data(ir::WordSpan result, const Blame& blame, bool first_is_wrong) {
    auto sides = test_.sides({result, 0, task_.options.stop});
    if (!sides) return sides.error();
    auto& [job, transformed] = *sides;
    const oracle::Executors all = test_.executors();
    exec::Executor& wrong = test_.searches_on_reference() ? all.reference : first_is_wrong ? all.first : all.second;
    exec::Executor& right = blame.any() ? all.reference : first_is_wrong ? all.second : all.first;
    if (first_is_wrong) transformed.reset();
    return amber::with_least_data(
        {.job = std::move(job), .transformed = std::move(transformed), .tolerance = test_.tolerance(blame.any())},
        right, wrong, task_.options.stop);
  }

  std::optional<oracle::MismatchRuns> drawn(ir::WordSpan result) {
    std::array<uint32_t, 2>& size = test_.settings().inputs.size;
    const std::array<uint32_t, 2> tested = std::exchange(size, given_size_);
    Result<std::optional<oracle::MismatchRuns>> runs = test_.runs({result, 0, task_.options.stop});
    size = tested;
    if (runs && !*runs) runs = test_.runs({result, 0, task_.options.stop});
    return runs ? *std::move(runs) : std::nullopt;
  }

  MismatchTest test_;
  MismatchEvents events_;
  std::array<uint32_t, 2> given_size_;
  bool draws_ = false;
  MismatchVerdict seen_;  // On the input: the first that differs, or else the last.
  std::optional<Guard> guard_;
};

}  // namespace

std::unique_ptr<Subject> mismatch_subject(Task& task, MismatchTest::Settings settings, RunPolicy policy,
                                          MismatchEvents events) {
  return std::make_unique<MismatchSubject>(task, std::move(settings), policy, std::move(events));
}

}  // namespace spvshrink::workflow
