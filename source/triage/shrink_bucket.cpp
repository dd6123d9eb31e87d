#include "triage/shrink_bucket.h"

#include <algorithm>

#include "oracle/kept_devices.h"
#include "oracle/reproduction.h"
#include "report/bucket_files.h"
#include "report/reproducer.h"
#include "support/files.h"
#include "triage/classify.h"
#include "workflow/no_undef.h"
#include "workflow/subjects/command_subject.h"
#include "workflow/subjects/false_failures.h"

namespace spvshrink::triage {
namespace {

constexpr size_t kMostInputsValidated = 200;
constexpr size_t kMostInputsTried = 3;
// Each candidate that hangs costs the whole time limit, so the search goes by this one if the user chose none.
constexpr double kHastySeconds = 1;

struct Specimen {
  std::string path;
  workflow::Input input;
  bool valid = true;
  std::optional<ir::ValidatorOptions> rules;  // For its candidates.
};

// The smallest few, valid ones first: a tool's authors may dismiss a failure on an invalid module.
std::vector<Specimen> choose_specimens(const Bucket& bucket, const Settings& settings) {
  std::vector<const InputFile*> inputs = bucket.inputs;
  std::stable_sort(inputs.begin(), inputs.end(), [](auto* a, auto* b) { return a->instructions < b->instructions; });
  inputs.resize(std::min(inputs.size(), kMostInputsValidated));
  std::vector<Specimen> valid;
  std::vector<Specimen> invalid;
  for (const InputFile* input : inputs) {
    if (valid.size() == kMostInputsTried || settings.search.stop.stop_requested()) break;
    const Result<workflow::Input> loaded = load_shader(input->path, settings);
    if (!loaded) continue;
    const auto parses = [](const ir::Case::Stage& stage) { return static_cast<bool>(ir::parse(stage.words)); };
    if (!std::ranges::all_of(loaded->given.stages, parses)) continue;
    Specimen specimen{input->path, *loaded};
    if (settings.search.validation) {
      const Result<ir::Admission> admitted = admission_of(*loaded, settings);
      specimen.valid = static_cast<bool>(admitted);
      if (admitted) specimen.rules = admitted->rules_for_candidates();
    }
    std::vector<Specimen>& group = specimen.valid ? valid : invalid;
    if (group.size() < kMostInputsTried) group.push_back(std::move(specimen));
  }
  valid.insert(valid.end(), invalid.begin(), invalid.end());
  return valid;
}

// A specimen fails as its bucket does.
class BucketSubject : public workflow::CommandSubject {
 public:
  // `seen` becomes the last run that showed the failure on the input or the result. If none did, the last that did not.
  BucketSubject(workflow::Task& task, const std::string& signature, const Settings& settings,
                const oracle::ToolSettings& tool, std::string saved_path, oracle::ToolRun& seen)
      : CommandSubject(task, {settings.repetition, settings.tool.runner.limits.seconds, settings.usual_timeout}),
        tool_(tool),
        wanted_(signature, task.input.given),
        saved_path_(std::move(saved_path)),
        seen_(seen),
        shrinks_commands_(settings.shrinks_commands),
        executed_job_(settings.executed_job) {
    if (!tool.hang_is_failure || policy_.timeout) return;
    policy_.timeout = settings.usual_timeout;
    hasty_tool_.emplace(tool).set_timeout(kHastySeconds);
  }

  const oracle::Chain& commands() const { return tool_.settings().commands(); }

  Result<bool> shrink_test(const ir::Case& result) override {
    if (!shrinks_commands_) return false;
    if (!hasty_tool_) return drop_flags(tool_, wanted_, result);
    Result<bool> dropped = drop_flags(*hasty_tool_, wanted_, result);
    tool_.set_commands(hasty_tool_->settings().commands());
    return dropped;
  }

  Result<bool> test_result(const reduce::Trial& trial) override { return observe(trial); }

  Result<bool> was_misled(const reduce::Trial& result) override {
    if (!hasty_tool_) return devices_.have_misled(result.candidate, wanted_, result.cancel);
    hasty_tool_.reset();
    const Result<bool> hangs = run_once(result);
    return hangs ? Result<bool>(!*hangs && !result.cancel.stop_requested()) : hangs;
  }

  // Goes on from what a run that was stopped left, if that is smaller and still good.
  Status calibrate() override {
    if (Status set = CommandSubject::calibrate(); !set || !task_.start.is_module()) return set;
    if (executed_job_)
      executed_job_->inputs.step_limit =
          oracle::kAFewTimes *
              steps_of_clean_run(*executed_job_, task_.start, policy_.first_timeout, task_.options.stop).value_or(0) +
          oracle::kSpareSteps;
    if (saved_path_.empty()) return {};
    const Result<ir::Module> saved = io::read_module(saved_path_);
    if (!saved || saved->instructions.size() >= task_.start.instruction_count()) return {};
    ir::Case earlier(ir::serialize(*saved));
    if (task_.no_undef && workflow::has_undef(earlier)) return {};
    if (task_.options.admit && !task_.options.admit(ir::Context(*saved), 0)) return {};
    if (task_.options.validation && !ir::validate(earlier.words(), *task_.options.validation)) return {};
    const Result<bool> fails = observe({earlier, 0, task_.options.stop});
    if (fails && *fails) task_.start = std::move(earlier);
    return {};
  }

 private:
  void set_timeout(double seconds) override { tool_.set_timeout(seconds); }
  workflow::Rejection rejection() const override {
    return {{Failure::Kind::NotInteresting, "the failure did not come back"}};
  }

  Result<bool> run_once(const reduce::Trial& trial) override {
    if (executed_job_ && !steps_of_clean_run(*executed_job_, trial.candidate, policy_.first_timeout, trial.cancel))
      return false;
    const Result<oracle::ToolRun> run = hasty_tool_ ? hasty_tool_->run(trial.candidate, trial.cancel)
                                                    : devices_.test(trial.candidate, wanted_, trial.cancel);
    return run ? Result<bool>(wanted_.shown_by(*run)) : run.error();
  }

  Result<bool> examine(const reduce::Trial& trial, double& seconds) override {
    Result<oracle::ToolRun> run = tool_.run(trial.candidate, trial.cancel);
    if (!run) return run.error();
    seconds = run->process.seconds;
    const bool shown = wanted_.shown_by(*run);
    if (shown || !wanted_.shown_by(seen_)) seen_ = *std::move(run);
    return shown;
  }

  oracle::Tool tool_;
  oracle::KeptDevices devices_{tool_};
  oracle::WantedFailure wanted_;
  std::string saved_path_;
  oracle::ToolRun& seen_;
  bool shrinks_commands_;
  std::optional<exec::Job> executed_job_;
  std::optional<oracle::Tool> hasty_tool_;
};

// One specimen's way through the workflow.
struct Attempt {
  const Specimen* specimen;
  workflow::Outcome outcome;
  oracle::ToolRun seen;
  SourceTracker tracker;
  oracle::Chain commands;  // Those that the result fails under.
  workflow::ReadableForms forms;
};

// With a report, the best so far is always in the bucket's folder.
Result<Attempt> try_specimen(const Specimen& specimen, const std::string& signature, const ReportFolder* report,
                             const Settings& settings, const reduce::Options& search) {
  workflow::Task task = task_for(specimen.input, settings, search);
  task.options.validation = specimen.rules;
  workflow::keep_stage_for_later_commands(settings.tool, task.options);
  SourceTracker tracker(specimen.input);
  task.options.on_improvement = [&](const ir::Case& best) {
    tracker.follow(best);
    return report != nullptr && best.is_module() ? report->bucket(signature).write(kReducedFile, bytes_of(best.words()))
                                                 : Status();
  };
  oracle::ToolRun seen;
  BucketSubject subject(task, signature, settings, excusing_as(specimen.rules, settings.tool),
                        report != nullptr ? report->bucket_file(signature, kReducedFile) : "", seen);
  Result<workflow::Outcome> outcome = workflow::shrink(task, subject);
  if (!outcome) return outcome.error();
  Result<workflow::ReadableForms> forms = workflow::check_forms(task, subject, *outcome, true, settings.write_glsl);
  if (!forms) return forms.error();
  return Attempt{&specimen,          *std::move(outcome), std::move(seen),
                 std::move(tracker), subject.commands(),  *std::move(forms)};
}

// If the failure did not come back, the specimen is kept as it is.
Finding finding_of(Attempt& attempt, const std::string& signature, const Settings& settings) {
  const Specimen& specimen = *attempt.specimen;
  const ir::Case& given = specimen.input.given;
  const ir::Case& reduced = attempt.outcome.reduction ? attempt.outcome.reduction->result : given;
  oracle::ToolSettings tool = settings.tool;
  if (settings.shrinks_commands) tool.runner = tool.runner.with_commands(attempt.commands);
  Evidence evidence = failure_evidence(signature, tool, settings.driver, attempt.seen, reduced);
  // The report's own command is then another.
  if (settings.shrinks_commands || settings.comparing)
    evidence.invocation = oracle::typed_reproduction(tool, reduced_file(reduced), reduced);
  add_amber_script(evidence, settings.write_script, settings.driver, reduced);
  return {specimen.path, given, attempt.outcome, attempt.tracker.lines_of(reduced), std::move(evidence), attempt.forms};
}

Result<std::optional<Shrunk>> keep(Attempt& attempt, const std::string& signature, const ReportFolder& report,
                                   const Settings& settings) {
  const Finding finding = finding_of(attempt, signature, settings);
  if (const Status written = write_reduction(report.bucket(signature), finding); !written) return written.error();
  Shrunk shrunk = shrunk_of(finding);
  shrunk.valid = attempt.specimen->valid;
  return std::optional(std::move(shrunk));
}

}  // namespace

Result<std::optional<Shrunk>> shrink_bucket(const Bucket& bucket, const ReportFolder& report, const Settings& settings,
                                            const reduce::Options& search) {
  std::vector<Specimen> specimens = choose_specimens(bucket, settings);
  std::optional<Attempt> first;
  for (Specimen& specimen : specimens) {
    const Settings drawn = with_passes_for(specimen.path, settings);
    oracle::Tool tool(drawn.timed_tool());
    workflow::lower_refused_version(specimen.input, tool, settings.search.validation, search.stop);
    Result<Attempt> attempt = try_specimen(specimen, bucket.signature, &report, drawn, search);
    if (!attempt) return attempt.error();
    if (search.stop.stop_requested()) return std::optional<Shrunk>();
    if (attempt->outcome.reduction) return keep(*attempt, bucket.signature, report, settings);
    if (!first) first.emplace(*std::move(attempt));
  }
  // Without a specimen, the files were removed while we ran.
  return first ? keep(*first, bucket.signature, report, settings) : std::optional<Shrunk>();
}

Result<Finding> shrink_failure(const std::string& path, const workflow::Input& input, const ir::Admission& admission,
                               const std::string& signature, Settings settings, const reduce::Options& search) {
  Specimen specimen{path, input};
  if (settings.search.validation) specimen.rules = admission.rules_for_candidates();
  if (signature != oracle::kHangSignature) settings.tool.hang_is_failure = false;
  Result<Attempt> attempt = try_specimen(specimen, signature, nullptr, settings, search);
  if (!attempt) return attempt.error();
  if (settings.tool.hang_is_failure) settings.tool = settings.timed_tool();
  return finding_of(*attempt, signature, settings);
}

}  // namespace spvshrink::triage
