#include "workflow/subjects/mismatch.h"

#include "oracle/command/needless_flags.h"
#include "oracle/mismatch/least_data.h"
#include "oracle/mismatch/translation.h"
#include "reflect/entry_points.h"
#include "support/stopwatch.h"
#include "transform/one_invocation.h"
#include "transform/zero_variables.h"
#include "workflow/head_start.h"
#include "workflow/subjects/defined.h"
#include "workflow/subjects/false_failures.h"
#include "workflow/subjects/pass_flags.h"

namespace spvshrink::workflow {
namespace {

using oracle::Comparison, oracle::MismatchSettings, oracle::MismatchVerdict, oracle::Plan;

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
  MismatchSubject(Task& task, MismatchSettings settings, RunPolicy policy, MismatchEvents events)
      : CommandSubject(task, policy),
        settings_(std::move(settings)),
        events_(std::move(events)),
        given_size_(settings_.job.inputs.size) {}

  // The input must show a mismatch, and not just be an unsteady shader. A flaky driver that is proven wrong may be.
  Result<std::optional<Rejection>> confirm(const reduce::Trial& given) override {
    if (settings_.command) {
      oracle::Tool tool(oracle::ToolSettings{*settings_.command});
      tool.set_timeout(policy_.timeout.value_or(policy_.first_timeout));
      lower_refused_version(task_, tool, given.cancel);
    }
    const reduce::Trial input{task_.input.given, 0, given.cancel};
    Result<std::optional<Rejection>> rejected = CommandSubject::confirm(input);
    if (!rejected || *rejected || plan_->method() == Plan::Method::OnReference) return rejected;
    if (policy_.repetition.repeat > 1 && plan_->on_input().blame.any()) return rejected;
    const Comparison usual = bench_.comparison(settings_, input);
    const oracle::Executors& all = usual.executors();
    exec::Executor& device = all.first.is_reference() ? all.second : all.first;
    Comparison twice({device, device, all.reference}, usual.job(), nullptr, input);
    const MismatchVerdict verdict = twice.on_devices(plan_->standard());
    if (twice.error()) return *twice.error();
    if (!verdict.differs()) return rejected;
    return std::optional(rejection_for({{MismatchVerdict::Kind::Unsteady, verdict.detail}}, events_));
  }

  Status calibrate() override {
    events_.on_input(mismatch(plan_->on_input()));
    if (Status saved = hand_over_data(task_.input.given, false); !saved) return saved;
    const oracle::Executors all = bench_.executors(settings_);
    // A hang on a GPU would fail the other jobs' runs too.
    if (plan_->method() != Plan::Method::OnReference && (all.first.is_hardware() || all.second.is_hardware()))
      task_.options.jobs = 1;
    validate_for_vulkan(task_.options, task_.input.given.words());
    Status status = CommandSubject::calibrate();
    const ir::Context input(*ir::parse(task_.start.words()));
    if (status) status = try_least(&exec::Inputs::groups, MismatchEvents::Enough::OneWorkgroup);
    const bool is_fragment = draws_pixels(input, settings_.shader().entry);
    draws_ = is_fragment || settings_.job.stages.size() > 1;
    if (status && !settings_.job.inputs.draw && is_fragment)
      status = try_least(&exec::Inputs::size, MismatchEvents::Enough::OnePixel);
    if (!status) return status;

    Result<definedness::Launch> launch = oracle::launch_for(input, settings_.job);
    if (!launch) return launch.error();
    guard_.emplace(input, settings_.shader().entry, *launch);
    // A triage needs a small result to tell the bucket, and the guard admits next to nothing of what it cannot follow.
    if (settings_.needs_sure_fault && plan_->on_input().ran_clean && !guard_->inspect(input).complete) {
      keep_frame(task_, *guard_);
    } else {
      keep_defined(task_, *guard_);
    }
    const bool may_edit = !task_.options.keep_interface && task_.options.step_limit != size_t{0};
    // A maintainer would stumble over an unwritten output. Once it is gone, the guard keeps it from coming back.
    if (may_edit && plan_->on_input().has_undefined_value) {
      status = try_head_start(task_, *this, transform::zero_variables);
      guard_.emplace(ir::Context(*ir::parse(task_.start.words())), settings_.shader().entry, *launch);
    }
    // These let the guard admit more. With one invocation nothing can race, so addresses need not stay distinct.
    for (const auto edit : {transform::keep_one_invocation, transform::zero_aggregates})
      if (status && may_edit) status = try_head_start(task_, *this, edit);
    announce_hazards(task_.events, *guard_, ir::Context(*ir::parse(task_.start.words())));
    return status;
  }

  Result<bool> shrink_test(const ir::Case& result) override {
    if (!events_.on_shrunk_commands) return false;
    Result<Sighting> seen =
        look(settings_, result, [&](Comparison& comparison) { return plan_->patient().judge(comparison); });
    if (!seen) return seen.error();
    return seen->shown ? shrink_command(result, seen->verdict) : false;
  }

  Status conclude(const ir::Case& result) override {
    const auto patiently = [&](Comparison& comparison) {
      return (result == task_.input.given ? *plan_ : plan_->patient()).judge(comparison);
    };
    Result<Sighting> last = look(settings_, result, patiently);
    const bool is_shown = last && last->shown;
    if (last && !task_.options.stop.stop_requested())
      events_.on_result(mismatch(last->verdict), last->verdict.blame != plan_->on_input().blame);
    // A device may do anything with an output that is undefined or endless.
    const bool has_values = is_shown && last->verdict.kind == MismatchVerdict::Kind::OtherValue;
    if (has_values && plan_->method() == Plan::Method::OnReference && plan_->has_device()) try_on_device(result);
    std::string hazards =
        report_remaining_hazards(task_.events, *guard_, result.words(), last && last->verdict.ran_clean);
    Status concluded = CommandSubject::conclude(result);
    if (concluded) concluded = hand_over_data(result, true);
    if (concluded && events_.on_shrunk_commands)
      concluded = events_.on_shrunk_commands(settings_.command->commands(), result);
    if (!concluded || !is_shown || !events_.on_finding) return concluded;

    set_timeout(policy_.timeout.value_or(policy_.first_timeout));
    MismatchFinding finding{mismatch(last->verdict), std::move(hazards)};
    if (events_.wants_least_data && last->verdict.blame.or_glslang) finding.source = source_made_of(result);
    if (events_.wants_least_data && last->verdict.blame == oracle::Blame{.second = oracle::Blame::Second::Command})
      finding.misstep = misstep_on(result);
    if (!has_values) return events_.on_finding(std::move(finding));
    if (events_.wants_least_data) finding.on_least_data = on_least_data(finding, *last->shown);
    if (draws_) finding.drawn = drawn(result, *last->shown);
    return events_.on_finding(std::move(finding));
  }

 private:
  struct Sighting {
    MismatchVerdict verdict;
    std::unique_ptr<Comparison> shown;  // Null unless the mismatch showed often enough.
  };
  using Judge = std::function<Result<MismatchVerdict>(Comparison&)>;

  Result<bool> run_once(const reduce::Trial& trial) override {
    Comparison comparison = bench_.comparison(settings_, trial);
    const Result<MismatchVerdict> verdict = plan_->judge(comparison);
    if (!verdict) return verdict.error();
    if (verdict->timed_out) ++timeouts_;
    return verdict->differs();
  }
  void set_timeout(double seconds) override { settings_.limits.seconds = seconds; }

  // The first run that shows a mismatch makes the plan.
  Result<bool> examine(const reduce::Trial& trial, double& seconds) override {
    const Stopwatch stopwatch;
    if (plan_ && plan_->on_input().differs()) {
      Result<bool> again = run_once(trial);
      seconds = stopwatch.seconds();
      return again;
    }
    Comparison comparison = bench_.comparison(settings_, trial);
    Result<oracle::Survey> survey = oracle::survey(comparison, settings_, trial.cancel);
    if (!survey) return survey.error();
    seconds = stopwatch.seconds();
    extent_ = survey->extent;
    if (survey->found_data) {
      settings_.job.inputs = *std::move(survey->found_data);
      settings_.has_found_data = true;
    }
    return plan_.emplace(std::move(survey->plan)).on_input().differs();
  }

  Status hand_over_data(const ir::Case& shader, bool is_result) const {
    return settings_.has_found_data && events_.on_found_data ? events_.on_found_data(settings_, shader, is_result)
                                                             : Status();
  }

  Rejection rejection() const override {
    if (!plan_) return {};
    MismatchVerdict verdict = plan_->on_input();
    // With its source line, where the input was compiled without any.
    if (const auto lined = verdict.failure == Failure::Kind::Undefined ? task_.input.with_lines(0) : std::nullopt) {
      const auto objection =
          bench_.comparison(settings_, {ir::Case(ir::serialize(*lined)), 0, task_.options.stop}).objection({});
      if (objection && objection->failure == Failure::Kind::Undefined) verdict = *objection;
    }
    const bool has_two_devices = plan_->has_device() && bench_.executors(settings_).are_devices();
    return rejection_for(
        {verdict, 0, has_two_devices, settings_.needs_sure_fault, extent_, settings_.compares_undecided()}, events_);
  }

  Mismatch mismatch(const MismatchVerdict& verdict) const {
    const oracle::Executors all = bench_.executors(settings_);
    return {settings_, verdict, all.first.description(), all.second.description(), plan_->method()};
  }

  // Every comparison outside the search is made here, as often as --repeat says. By default the plan judges.
  Result<Sighting> look(const MismatchSettings& settings, const ir::Case& candidate, const Judge& judge = {}) {
    Sighting latest;
    const auto once = [&](const reduce::Trial& trial) -> Result<bool> {
      ++calls_;
      latest.shown = std::make_unique<Comparison>(bench_.comparison(settings, trial));
      Result<MismatchVerdict> verdict = judge ? judge(*latest.shown) : plan_->judge(*latest.shown);
      if (!verdict) return verdict.error();
      latest.verdict = *std::move(verdict);
      return latest.verdict.differs();
    };
    const Result<bool> is_shown = oracle::repeated(once, policy_.repetition)({candidate, 0, task_.options.stop});
    if (!is_shown) return is_shown.error();
    if (!*is_shown) latest.shown.reset();
    return latest;
  }

  // Keeps ones in place of the counts if the input still shows the mismatch.
  template <typename Counts>
  Status try_least(Counts exec::Inputs::*counts, MismatchEvents::Enough enough) {
    MismatchSettings least = settings_;
    (least.job.inputs.*counts).fill(1);
    if (least.job.inputs.*counts == settings_.job.inputs.*counts) return {};
    const Result<Sighting> seen = look(least, task_.input.given);
    if (!seen) return seen.error();
    if (!seen->shown) return {};
    settings_ = std::move(least);
    events_.on_enough(enough);
    return {};
  }

  void try_on_device(const ir::Case& result) {
    MismatchSettings patient = settings_;  // The reference's times say nothing of a driver's.
    patient.limits.seconds = policy_.timeout.value_or(policy_.first_timeout);
    const Result<Sighting> seen = look(patient, result, [this](Comparison& comparison) -> Result<MismatchVerdict> {
      const MismatchVerdict verdict = comparison.blind(plan_->standard());
      return comparison.error() ? Result<MismatchVerdict>(*comparison.error()) : verdict;
    });
    events_.on_device_tried(mismatch({}).second_device, seen ? Result<MismatchVerdict>(seen->verdict) : seen.error());
  }

  // Fewer flags might give another mismatch, so the wrong value must stay the same.
  Result<bool> shrink_command(const ir::Case& result, const MismatchVerdict& wanted) {
    const auto has_same_value = [&](Comparison& comparison) {
      const Result<MismatchVerdict> verdict = plan_->judge(comparison);
      const bool has_value = verdict && verdict->kind == MismatchVerdict::Kind::OtherValue;
      return has_value && verdict->detail != wanted.detail ? MismatchVerdict() : verdict;
    };
    const auto still_differs = [&](const oracle::Chain& commands) -> Result<bool> {
      MismatchSettings shorter = settings_;
      shorter.command = settings_.command->with_commands(commands);
      Result<Sighting> seen = look(shorter, result, has_same_value);
      if (!seen) return seen.error();
      return seen->shown != nullptr;
    };
    const Result<oracle::Chain> least = oracle::drop_needless_flags(settings_.command->commands(), still_differs);
    if (!least) return least.error();
    const bool is_shorter = !oracle::have_same_words(settings_.command->commands(), *least);
    settings_.command = settings_.command->with_commands(*least);
    return is_shorter;
  }

  // Another run of a flaky command might write a text that is right.
  std::string source_made_of(const ir::Case& result) const {
    if (policy_.repetition.repeat > 1) return "";
    const Result<oracle::Translation> made = translate(*settings_.command, result);
    return made ? made->source : "";
  }

  Result<oracle::Translation> translate(const oracle::Runner& command, const ir::Case& shader) const {
    return oracle::translator_for(command, settings_.limits, settings_.shader().entry,
                                  settings_.compiler)({shader, 0, task_.options.stop});
  }

  // The search keeps an operation on constants if its value is no shorter. A pass would fold it too, rightly, and so
  // seem to have gone wrong there.
  ir::Case with_innocent_constants_folded(ir::Case shader) {
    constexpr size_t kMostTries = 12;
    const std::vector<reduce::Finder>& finders = task_.options.finders;
    const auto folder = std::ranges::find(finders, "fold-constant", &reduce::Finder::name);
    for (size_t tries = 0, next = 0; folder != finders.end() && tries < kMostTries; ++tries) {
      const ir::Context module(*ir::parse(shader.words()));
      const reduce::Opportunities folds = folder->find(module);
      if (next >= folds.size() || folds.size() > kMostTries) break;
      reduce::Draft draft(module, task_.options.placeholders);
      folds[next].apply(draft);
      ir::Case folded(ir::serialize(draft.build()));
      if (const Result<Sighting> seen = look(settings_, folded); seen && seen->shown) {
        shader = std::move(folded);
      } else {
        ++next;
      }
    }
    return shader;
  }

  std::optional<Misstep> misstep_on(const ir::Case& reduced) {
    if (policy_.repetition.repeat > 1) return std::nullopt;
    const ir::Case result = with_innocent_constants_folded(reduced);
    const oracle::Runner& command = *settings_.command;
    // What one pass has made undefined, a later one may turn into a wrong value, so any fault counts.
    const auto is_wrong = [&](const oracle::Chain& commands) -> Result<bool> {
      MismatchSettings fewer = settings_;
      fewer.command = command.with_commands(commands);
      const Result<Sighting> seen =
          look(fewer, result, [&](Comparison& comparison) { return plan_->patient().judge(comparison); });
      if (!seen) return seen.error();
      return seen->verdict.differs() || seen->verdict.kind == MismatchVerdict::Kind::OtherFault;
    };
    const Result<std::optional<BlamedPass>> blamed = blame_pass(command.commands(), is_wrong);
    if (!blamed) return std::nullopt;
    const std::optional<BlamedPass>& pass = *blamed;
    Result<oracle::Translation> given = pass ? translate(command.with_commands(pass->before), result)
                                             : oracle::Translation{.module = *ir::parse(result.words())};
    Result<oracle::Translation> made = translate(pass ? command.with_commands(pass->with) : command, result);
    constexpr auto kModule = oracle::Translation::Ending::Module;
    if (!given || !made || given->ending != kModule || made->ending != kModule) return std::nullopt;
    return Misstep{pass ? pass->name : "", std::move(given->module), std::move(made->module)};
  }

  Result<exec::WrongResult> on_least_data(const Mismatch& found, const Comparison& shown) const {
    const oracle::Executors& all = shown.executors();
    const bool is_blamed = found.verdict.blame.any();
    const bool is_first = found.first_is_wrong();
    exec::Executor& wrong = plan_->method() == Plan::Method::OnReference ? all.reference
                            : is_first                                   ? all.first
                                                                         : all.second;
    exec::Executor& right = is_blamed ? all.reference : is_first ? all.second : all.first;
    exec::WrongResult result{.job = shown.job(),
                             .transformed = is_first ? std::nullopt : shown.output(),
                             .tolerance = is_blamed ? plan_->standard().tolerance : plan_->standard().blind_tolerance};
    result.job.inputs.timeout = std::chrono::duration<double>(*settings_.limits.seconds);
    if (plan_->standard().allows_undefined_values) result.job.inputs.undefined_values.emplace();
    result.job.inputs.step_limit = plan_->standard().steps + plan_->standard().spare_output_steps;
    return oracle::with_least_data(std::move(result), right, wrong, policy_.repetition, task_.options.stop);
  }

  std::array<exec::Outcome, 2> drawn(const ir::Case& result, Comparison& shown) {
    MismatchSettings whole = settings_;
    whole.job.inputs.size = given_size_;
    const Result<Sighting> seen = given_size_ == settings_.job.inputs.size ? Sighting() : look(whole, result);
    return (seen && seen->shown ? *seen->shown : shown).outcomes(plan_->standard());
  }

  MismatchSettings settings_;
  MismatchEvents events_;
  std::array<uint32_t, 2> given_size_;
  bool draws_ = false;
  mutable oracle::Bench bench_;
  std::optional<Plan> plan_;
  exec::Extent extent_;
  std::optional<Guard> guard_;
};

}  // namespace

Rejection rejection_for(const NoMismatch& input, const MismatchEvents& events) {
  if (input.is_empty()) return {{Failure::Kind::Inconclusive, events.reason_for(input), kSomethingToCompare}};
  const MismatchVerdict& verdict = input.verdict;
  const Failure::Kind otherwise = verdict.agrees() ? Failure::Kind::NotInteresting : Failure::Kind::Inconclusive;
  return {{verdict.failure.value_or(otherwise), events.reason_for(input)}, verdict.command_output};
}

std::unique_ptr<Subject> mismatch_subject(Task& task, MismatchSettings settings, RunPolicy policy,
                                          MismatchEvents events) {
  return std::make_unique<MismatchSubject>(task, std::move(settings), policy, std::move(events));
}

}  // namespace spvshrink::workflow
