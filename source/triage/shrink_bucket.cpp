#include "triage/shrink_bucket.h"

#include <algorithm>

#include "io/output.h"
#include "oracle/script_test.h"
#include "oracle/wanted_failure.h"
#include "support/files.h"
#include "triage/classify.h"
#include "triage/reproducer.h"

namespace spvshrink::triage {
namespace {

constexpr size_t kMostInputsValidated = 200;
constexpr size_t kMostInputsTried = 3;

struct Specimen {
  std::string path;
  ir::Words words;
  bool valid = true;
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
    const Result<ir::Module> module = load_shader(input->path, settings);
    if (!module) continue;
    Specimen specimen{input->path, ir::serialize(*module)};
    specimen.valid = !settings.search.validation || ir::validate(specimen.words, *settings.search.validation);
    std::vector<Specimen>& group = specimen.valid ? valid : invalid;
    if (group.size() < kMostInputsTried) group.push_back(std::move(specimen));
  }
  valid.insert(valid.end(), invalid.begin(), invalid.end());
  return valid;
}

class BucketShrinker {
 public:
  BucketShrinker(const Bucket& bucket, const ReportFolder& report, const Settings& settings, reduce::Options search)
      : signature_(bucket.signature),
        report_(report),
        settings_(settings),
        search_(std::move(search)),
        tool_(settings.tool) {
    tool_.set_timeout(settings.tool.limits.seconds.value_or(kDefaultTimeout));
  }

  // Nothing unless the specimen fails as the bucket does.
  Result<std::optional<Shrunk>> shrink(const Specimen& specimen) {
    Result<ir::Module> module = ir::parse(specimen.words);
    if (!module) return module.error();
    const oracle::WantedFailure wanted(signature_, *module);
    const Result<bool> fails = observe(specimen.words, wanted);
    if (!fails) return fails.error();
    if (!*fails) return std::optional<Shrunk>();
    if (!settings_.tool.limits.seconds) tool_.set_timeout(oracle::default_timeout(seen_.process.seconds));
    if (!specimen.valid) search_.validation.reset();
    if (std::optional<ir::Module> earlier = earlier_progress(*module, wanted)) module = *std::move(earlier);

    search_.on_improvement = [this](ir::WordSpan best) { return write(kReducedFile, bytes_of(best)); };
    Result<reduce::Reduction> reduction = reduce::reduce(*std::move(module), test_for(wanted), search_);
    if (!reduction) return reduction.error();
    const Result<bool> still_fails = observe(reduction->words, wanted);
    if (!still_fails) return still_fails.error();
    if (search_.stop.stop_requested()) return std::optional<Shrunk>();
    return finish(specimen, *reduction, *still_fails);
  }

  // For a failure that did not come back.
  Result<std::optional<Shrunk>> keep_unshrunk(const Specimen& specimen) {
    Result<oracle::ToolRun> run = tool_.run(specimen.words, search_.stop);
    if (!run) return run.error();
    seen_ = *std::move(run);
    return finish(specimen, {specimen.words}, false);
  }

 private:
  reduce::Test test_for(const oracle::WantedFailure& wanted, oracle::ToolRun* last_shown = nullptr) {
    const auto run_once = [this, &wanted, last_shown](const reduce::Trial& trial) -> Result<bool> {
      Result<oracle::ToolRun> run = tool_.run(trial.words, trial.cancel);
      if (!run) return run.error();
      const bool shown = wanted.shown_by(*run);
      if (shown && last_shown != nullptr) *last_shown = *std::move(run);
      return shown;
    };
    return oracle::repeated(run_once, settings_.repetition);
  }

  // Tests `words`, and remembers the run if it shows the failure.
  Result<bool> observe(ir::WordSpan words, const oracle::WantedFailure& wanted) {
    return test_for(wanted, &seen_)({words, 0, search_.stop});
  }

  // What a run that was stopped left, if it is smaller than `input` and still good.
  std::optional<ir::Module> earlier_progress(const ir::Module& input, const oracle::WantedFailure& wanted) {
    Result<ir::Module> earlier = io::read_module(report_.bucket_file(signature_, kReducedFile));
    if (!earlier || earlier->instructions.size() >= input.instructions.size()) return std::nullopt;
    const ir::Words words = ir::serialize(*earlier);
    if (search_.validation && !ir::validate(words, *search_.validation)) return std::nullopt;
    const Result<bool> fails = observe(words, wanted);
    return fails && *fails ? std::optional(*std::move(earlier)) : std::nullopt;
  }

  Result<std::optional<Shrunk>> finish(const Specimen& specimen, const reduce::Reduction& reduction, bool reproduced) {
    Status written = write(kReducedFile, bytes_of(reduction.words));
    if (written) written = io::write_module(report_.bucket_file(signature_, kAssemblyFile), reduction.words);
    if (written) written = write(kOutputFile, transcript(seen_));
    if (written) written = write(kScriptFile, reproducer_script(signature_, settings_));
    if (!written) return written.error();
    Shrunk shrunk{specimen.path,
                  ir::count_instructions(specimen.words),
                  ir::count_instructions(reduction.words),
                  specimen.valid,
                  reproduced,
                  reduction.ending == reduce::Ending::Minimal,
                  reduction.statistics.calls,
                  reduction.statistics.seconds,
                  reduction.statistics.history};
    if (shrunk.history.empty() || shrunk.history.front().instructions != shrunk.instructions_before)
      shrunk.history.insert(shrunk.history.begin(), {0, 0, shrunk.instructions_before});
    return std::optional(std::move(shrunk));
  }

  Status write(std::string_view name, std::string_view bytes) const {
    return write_bucket_file(report_, signature_, name, bytes);
  }

  const std::string& signature_;
  const ReportFolder& report_;
  const Settings& settings_;
  reduce::Options search_;
  oracle::Tool tool_;
  oracle::ToolRun seen_;
};

}  // namespace

Result<std::optional<Shrunk>> shrink_bucket(const Bucket& bucket, const ReportFolder& report, const Settings& settings,
                                            const reduce::Options& search) {
  const std::vector<Specimen> specimens = choose_specimens(bucket, settings);
  BucketShrinker shrinker(bucket, report, settings, search);
  for (const Specimen& specimen : specimens) {
    Result<std::optional<Shrunk>> shrunk = shrinker.shrink(specimen);
    if (!shrunk || *shrunk || search.stop.stop_requested()) return shrunk;
  }
  // Without a specimen, the files were removed while we ran.
  return specimens.empty() ? std::optional<Shrunk>() : shrinker.keep_unshrunk(specimens.front());
}

}  // namespace spvshrink::triage
