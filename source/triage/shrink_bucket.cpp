#include "triage/shrink_bucket.h"

#include <algorithm>

#include "oracle/wanted_failure.h"
#include "report/bucket_files.h"
#include "support/files.h"
#include "triage/classify.h"
#include "workflow/no_undef.h"
#include "workflow/subjects/amber_script.h"
#include "workflow/subjects/command_subject.h"

namespace spvshrink::triage {
namespace {

constexpr size_t kMostInputsValidated = 200;
constexpr size_t kMostInputsTried = 3;

struct Specimen {
  std::string path;
  ir::Words words;
  std::shared_ptr<amber::Container> script;  // If it is one. Shrinking changes it.
  std::function<std::optional<ir::Module>()> with_lines;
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
    Specimen specimen{input->path, loaded->words, loaded->script, loaded->with_lines};
    if (settings.search.validation) {
      const Result<ir::Admission> admitted = admission_of(*loaded, settings);
      specimen.valid = static_cast<bool>(admitted);
      if (admitted) specimen.rules = specimen.script ? settings.search.validation : admitted->rules_for_candidates();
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
      : CommandSubject(task, {settings.repetition, settings.tool.limits.seconds, kDefaultTimeout}),
        tool_(tool),
        wanted_(signature, task.input.module),
        saved_path_(std::move(saved_path)),
        seen_(seen) {}

  Result<bool> test_result(const reduce::Trial& trial) override { return observe(trial); }

  // Goes on from what a run that was stopped left, if that is smaller and still good.
  Status calibrate() override {
    if (Status set = CommandSubject::calibrate(); !set || tool_.settings().packaging) return set;
    Result<ir::Module> earlier = io::read_module(saved_path_);
    if (!earlier || earlier->instructions.size() >= task_.input.module.instructions.size()) return {};
    if (task_.no_undef && workflow::has_undef(*earlier)) return {};
    const ir::Words words = ir::serialize(*earlier);
    if (task_.options.validation && !ir::validate(words, *task_.options.validation)) return {};
    const Result<bool> fails = observe({words, 0, task_.options.stop});
    if (fails && *fails) task_.input.module = *std::move(earlier);
    return {};
  }

 private:
  void set_timeout(double seconds) override { tool_.set_timeout(seconds); }
  workflow::Refusal refusal() const override { return {"the failure did not come back"}; }

  Result<bool> run_once(const reduce::Trial& trial) override {
    const Result<oracle::ToolRun> run = tool_.run(trial.words, trial.cancel);
    return run ? Result<bool>(wanted_.shown_by(*run)) : run.error();
  }

  Result<bool> examine(const reduce::Trial& trial, double& seconds) override {
    Result<oracle::ToolRun> run = tool_.run(trial.words, trial.cancel);
    if (!run) return run.error();
    seconds = run->process.seconds;
    const bool shown = wanted_.shown_by(*run);
    if (shown || !wanted_.shown_by(seen_)) seen_ = *std::move(run);
    return shown;
  }

  oracle::Tool tool_;
  oracle::WantedFailure wanted_;
  std::string saved_path_;
  oracle::ToolRun& seen_;
};

// One specimen's way through the workflow.
struct Attempt {
  const Specimen* specimen;
  workflow::Outcome outcome;
  oracle::ToolRun seen;
  std::optional<OriginTracker> tracker;  // Not for a script.
};

Result<Attempt> try_specimen(const Specimen& specimen, const std::string& signature, const ReportFolder& report,
                             const Settings& settings, const reduce::Options& search) {
  Result<ir::Module> module = specimen.script ? ir::Module() : ir::parse(specimen.words);
  if (!module) return module.error();
  workflow::Task task{{.module = *std::move(module), .words = specimen.words, .script = specimen.script},
                      search,
                      workflow::Scrutiny::Brief};
  task.options.validation = specimen.rules;
  task.no_undef = settings.no_undef;
  std::optional<OriginTracker> tracker;
  if (!specimen.script) tracker.emplace(specimen.words);
  task.options.on_improvement = [&](ir::WordSpan best) {
    if (!tracker) return Status();
    tracker->follow(best);
    return write_bucket_file(report.bucket(signature), kReducedFile, bytes_of(best));
  };
  oracle::ToolRun seen;
  const auto make_subject = [&](workflow::Task& part, const std::optional<oracle::Packaging>& packaging) {
    oracle::ToolSettings tool = excusing_as(part.options.validation, settings.tool);
    tool.packaging = packaging;
    return std::make_unique<BucketSubject>(part, signature, settings, tool, report.bucket_file(signature, kReducedFile),
                                           seen);
  };
  Result<workflow::Outcome> outcome = workflow::shrink_input(task, make_subject);
  if (!outcome) return outcome.error();
  return Attempt{&specimen, *std::move(outcome), std::move(seen), std::move(tracker)};
}

// If the failure did not come back, the specimen is kept as it is.
Result<std::optional<Shrunk>> keep(Attempt& attempt, const std::string& signature, const ReportFolder& report,
                                   const Settings& settings) {
  const Specimen& specimen = *attempt.specimen;
  const ir::Words& reduced = attempt.outcome.reduction ? attempt.outcome.reduction->words : specimen.words;
  SourceLines lines;
  if (attempt.tracker && reduced != specimen.words)
    lines = source_lines(specimen.words, specimen.with_lines(), *attempt.tracker, reduced);
  oracle::ToolSettings tool = settings.tool;
  if (specimen.script) tool.packaging = workflow::whole_script(*specimen.script);
  Evidence evidence = failure_evidence(signature, tool, settings.driver, attempt.seen,
                                       specimen.script ? specimen.script->shaders().front().words : reduced);
  add_amber_script(evidence, specimen.script.get(), settings.write_script, settings.driver, reduced);
  const Finding finding{specimen.path, specimen.words, attempt.outcome, std::move(lines), std::move(evidence)};
  if (const Status written = write_reduction(report.bucket(signature), finding); !written) return written.error();
  Shrunk shrunk = shrunk_of(finding);
  shrunk.valid = specimen.valid;
  return std::optional(std::move(shrunk));
}

}  // namespace

Result<std::optional<Shrunk>> shrink_bucket(const Bucket& bucket, const ReportFolder& report, const Settings& settings,
                                            const reduce::Options& search) {
  const std::vector<Specimen> specimens = choose_specimens(bucket, settings);
  std::optional<Attempt> first;
  for (const Specimen& specimen : specimens) {
    Result<Attempt> attempt = try_specimen(specimen, bucket.signature, report, settings, search);
    if (!attempt) return attempt.error();
    if (search.stop.stop_requested()) return std::optional<Shrunk>();
    if (attempt->outcome.reduction) return keep(*attempt, bucket.signature, report, settings);
    if (!first) first = *std::move(attempt);
  }
  // Without a specimen, the files were removed while we ran.
  return first ? keep(*first, bucket.signature, report, settings) : std::optional<Shrunk>();
}

}  // namespace spvshrink::triage
